"""The child's side. This folder alone is copied into the sandbox, so it imports no other."""
