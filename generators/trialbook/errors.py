"""The one error that users see."""

import click


class UserError(click.ClickException):
    """Bad input or a refused step. Commands print the message, with no traceback, and exit with 1."""
