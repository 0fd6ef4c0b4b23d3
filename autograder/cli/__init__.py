"""The `voicecourse` command. Each subcommand is the `command` of the module of that name."""

import sys

import click

from voicekit.cli.shell import CommandPackage

# jsonschema builds this optional parser on import: 1.5 s, for a format that no notebook has.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@click.group(cls=CommandPackage, package=__name__)
@click.version_option(package_name="voice-turn-taking")
def main() -> None:
    """The course on turn-taking. Learners use start, check and update; instructors the rest."""
