"""One reader for each format of labels or transcript. `labels.read_labels` chooses among them."""
