"""`voicekit models`."""

import click

from voicekit.cli.shell import json_option, print_json
from voicekit.models import store


@click.command("models")
@json_option
def command(as_json: bool) -> None:
    """Fetch and verify the models, and list them."""
    rows = [
        {"name": m.name, "path": str(store.fetch(m)), "sha256": m.sha256, "licence": m.licence}
        for m in store.EVERY_MODEL
    ]
    if as_json:
        print_json({"models": rows})
        return
    for row in rows:
        click.echo(f"verified  {row['name']:<26}{row['licence']:<14}{row['path']}")
