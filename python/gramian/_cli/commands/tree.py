"""`gramian tree`."""

from typing import Any

import click

import gramian
from gramian._cli.input import Reading, naming_texts, per_file_option, reading_options
from gramian._cli.measuring import Measuring, in_words, measure_options
from gramian._cli.messages import note
from gramian._cli.options import Command
from gramian._cli.output import plotting, reserve, save_picture, text_output
from gramian._runtime.errors import counted


@reading_options
@measure_options
@click.command(cls=Command)
@click.argument("data")
@click.option("--plot", metavar="FILE", help="Draw the tree, as .png, .svg or .pdf.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write it in Newick format.  [default: to standard output, unless drawing]",
)
@click.option(
    "--linkage",
    type=click.Choice(["nj", "ward", "average", "complete", "single"], case_sensitive=False),
    help="How clusters are joined.  [default: nj, neighbour joining, for sequences; else ward]",
)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=100,
    metavar="N",
    help="How often the evidence is drawn again.  [default: 100]",
)
@click.option(
    "--min-support",
    type=click.FloatRange(0.5, 1),
    metavar="SHARE",
    help="The share of rounds that a group needs, from 0.5 to 1.  [default: 0.5; none in nj]",
)
@click.option(
    "--samples",
    type=click.IntRange(1),
    metavar="LENGTH",
    help="Compare samples of this many characters, so that length tells nothing.",
)
@click.option(
    "--per-text",
    type=click.IntRange(1),
    metavar="N",
    help="The most samples from one text.  [default: 1, its middle]",
)
@per_file_option
def tree(
    data: str,
    plot: str | None,
    output: str | None,
    linkage: Any,
    rounds: int,
    min_support: float | None,
    samples: int | None,
    per_text: int | None,
    per_file: Any,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Group the texts of DATA in a bootstrap consensus tree.

    The texts are clustered many times, and the groups that most rounds find are kept with their
    support in percent. Labels only colour the picture. Unless you choose a measure, it is the
    cosine Delta of the 2,000 commonest words. DNA and proteins get the neighbour-joining tree of
    their Mash distances, with the lengths of its branches.

    \b
    Examples:
      gramian tree genomes/ --plot tree.png -o tree.nwk
      gramian tree novels/ --plot tree.png -o tree.nwk
      gramian tree novels/ --samples 50000 --method burrows --most-frequent 300
    """
    reserve(pictures=[plot], other=output)
    if per_text and not samples:
        raise click.UsageError("--per-text counts samples. Add --samples LENGTH.")
    works, _ = reading.load(data, None, measuring.chosen("delta"), to_learn=True, per_file=per_file)
    with naming_texts(X=works):
        consensus = gramian.consensus_tree(
            works.texts,
            works.captions,
            measure=measuring.chosen_for(works.texts, "delta"),
            samples=samples,
            per_text=per_text or 1,
            linkage=linkage,
            rounds=rounds,
            min_support=min_support,
            random_state=measuring.seed,
            n_jobs=measuring.jobs,
        )
    groups = works.groups
    if labels := groups and [groups[source] for source in consensus.sources]:
        whole = consensus.monophyletic(labels)
        note(
            f"Of {counted(len(whole), 'label')} with several texts, {sum(whole.values()):,} form "
            f"one branch."
        )
    if output or not plot:
        with text_output(output) as out:
            out.write(consensus.newick(numbered=True) + "\n")
    if plot:
        method = "neighbour joining" if consensus.lengths else f"{linkage or 'ward'} linkage"
        title = f"{in_words(consensus.measure)}; {method}, {counted(rounds, 'round')}"
        save_picture(plot, plotting().tree(consensus, labels), title)
