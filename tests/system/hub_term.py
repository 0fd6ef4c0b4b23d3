"""One lab's term on a Hub, through the requests that its pages make. test_hub.py runs this."""

import json
import re
import subprocess
import time
from pathlib import Path

import httpx

LAB, COURSE = "lab1-turns", "turn-taking"
HUB, TOKEN = "http://127.0.0.1:8000", "a-token-for-this-test"
HUB_CONFIG = f"""
c.JupyterHub.ip = "127.0.0.1"
c.Authenticator.allowed_users = {{"teacher", "ann", "bob"}}
c.Spawner.http_timeout = 300
c.JupyterHub.services = [{{"name": "test", "api_token": {TOKEN!r}}}]
c.JupyterHub.load_roles = [
    {{"name": "test", "services": ["test"], "scopes": ["admin:users", "admin:servers", "tokens"]}}
]
"""


def follow_the_guide():
    subprocess.run(
        ["pip", "install", "-q", "--no-deps", "--force-reinstall", *Path().glob("*.whl")],
        check=True,
    )
    next(Path().glob("*.whl")).unlink()
    for name in ("teacher", "ann", "bob"):
        subprocess.run(["useradd", "--create-home", name], check=True)
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", Path("jupyterhub.md").read_text(), re.DOTALL))
    subprocess.run(["bash", "-euc", blocks["sh"]], check=True)
    Path("/srv/hub").mkdir(0o700)
    Path("/srv/hub/jupyterhub_config.py").write_text(HUB_CONFIG + blocks["python"])
    subprocess.Popen(["jupyterhub", "--log-level=WARN"], cwd="/srv/hub")


def client(address, token):
    headers = {"Authorization": f"token {token}"}
    return httpx.Client(base_url=address, headers=headers, timeout=300)


def until(ready):
    for _ in range(600):
        try:
            if ready():
                return
        except (httpx.TransportError, json.JSONDecodeError):
            pass
        time.sleep(0.5)
    raise TimeoutError


def log_in(hub, name):
    until(lambda: hub.get(f"users/{name}").json()["server"])
    return client(f"{HUB}/user/{name}/", hub.post(f"users/{name}/tokens").json()["token"])


def press(user, button, **form):
    reply = user.post(button, data=form)
    assert reply.is_success and reply.json()["success"], (button, reply.text[:3000])
    return reply.json()


def run_as(name, *command):
    command = ["runuser", "-u", name, "--", "env", "VOICEKIT_MODELS=/srv/voicekit-models", *command]
    return subprocess.run(command, cwd=f"/home/{name}", stdout=-1, stderr=-1, text=True)


def readable_by(name, text):
    import autograder

    places = ["/home", "/srv", "/tmp", "/etc/jupyter", *autograder.__path__]
    return run_as(
        name, "grep", "-rlsF", "--exclude-dir=site-packages", "--", text, *places
    ).stdout.split()


follow_the_guide()
hub = client(f"{HUB}/hub/api/", TOKEN)
until(lambda: hub.get("users").is_success)
for name in ("teacher", "ann", "bob"):
    hub.post(f"users/{name}/server")
teacher, ann, bob = (log_in(hub, name) for name in ("teacher", "ann", "bob"))
work = {
    "ann": Path("right.py").read_text() + "\nMINE = 'written-by-ann'\n",
    "bob": "MINE = 'written-by-bob'\n",
}
lab = {"course_id": COURSE, "assignment_id": LAB}

for step in ("assign", "release"):
    press(teacher, f"formgrader/api/assignment/{LAB}/{step}")
for name, learner in {"ann": ann, "bob": bob}.items():
    press(learner, "assignments/fetch", **lab)
    file = {"type": "file", "format": "text", "content": work[name]}
    learner.put(f"api/contents/{LAB}/turns.py", json=file).raise_for_status()
    press(learner, "assignments/submit", **lab)
checked = run_as("ann", "voicecourse", "check", LAB)
assert "74" in checked.stdout, checked

press(teacher, f"formgrader/api/assignment/{LAB}/collect")
for name in work:
    press(teacher, f"formgrader/api/submission/{LAB}/{name}/autograde")
submissions = teacher.get(f"formgrader/api/submissions/{LAB}").json()
assert {it["student"]: it["score"] for it in submissions} == {"ann": 74, "bob": 0}, submissions
for step in ("generate_feedback", "release_feedback"):
    press(teacher, f"formgrader/api/assignment/{LAB}/{step}")
for name, learner in {"ann": ann, "bob": bob}.items():
    press(learner, "assignments/fetch_feedback", **lab)
    pages = list(Path(f"/home/{name}/{LAB}/feedback").rglob("*.html"))
    assert pages and all(name in page.read_text() for page in pages)

secret = json.loads(Path("/home/teacher/my-course/course-secret.json").read_text())["secret"]
assert readable_by("ann", "written-by-ann") and readable_by("teacher", secret)
assert readable_by("teacher", "### BEGIN SOLUTION")
for name, other in [("ann", "bob"), ("bob", "ann")]:
    assert readable_by(name, f"written-by-{other}") == readable_by(name, secret) == []
    assert [it for it in readable_by(name, "### BEGIN SOLUTION") if "lessons" in it] == []
    assert run_as(name, "ls", f"/srv/nbgrader/exchange/{COURSE}/feedback").returncode
assert bob.get(f"{HUB}/user/ann/api/contents/{LAB}/turns.py").status_code == 403
