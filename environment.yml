# conda env create -f environment.yml, in this folder; then conda activate turn-taking
name: turn-taking
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - numpy>=2.0
  - onnxruntime>=1.20=*cpu*
  - scipy>=1.13
  - pip:
      - .
