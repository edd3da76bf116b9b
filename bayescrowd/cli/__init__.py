"""The `bayescrowd` command. Its modules import nothing heavy until a command runs."""

import typer

from bayescrowd.cli.commands.aggregate import aggregate
from bayescrowd.cli.commands.compare import compare
from bayescrowd.cli.commands.datasets import datasets
from bayescrowd.cli.commands.explore import explore
from bayescrowd.cli.commands.rate import rate
from bayescrowd.cli.commands.replay import replay
from bayescrowd.cli.commands.suggest import suggest
from bayescrowd.cli.error_lines import ReportingGroup
from bayescrowd.cli.groups import with_groups
from bayescrowd.cli.terminal import open_closed_streams

app = typer.Typer(
    name="bayescrowd",
    cls=ReportingGroup,
    callback=open_closed_streams,
    help="Bayesian consensus from noisy crowd labels, and which label to buy next.",
    epilog="Try it on simulated labels: bayescrowd aggregate example",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (aggregate, rate, suggest, compare, replay, datasets, explore):
    app.command()(with_groups(_command))
