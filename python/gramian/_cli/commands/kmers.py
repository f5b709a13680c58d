"""`gramian kmers`."""

import click

import gramian
from gramian._cli.commands.positions import label_option, model_label
from gramian._cli.options import Command, jobs_option
from gramian._cli.output import reserve, text_output


@click.command(cls=Command)
@click.argument("model")
@click.option(
    "-k",
    type=click.IntRange(1),
    metavar="N",
    help="The k-mers' length.  [default: the kernel's window, or 10 bases or 4 residues]",
)
@label_option
@click.option(
    "--top", type=click.IntRange(1), metavar="N", help="Only the N largest weights, in order."
)
@click.option(
    "--strands",
    type=click.Choice(["mean", "own"]),
    help="For a model of one strand of DNA: each k-mer's mean with its reverse complement, as "
    "deltaSVM needs, or the model's own weights.",
)
@jobs_option
@click.option("-o", "--output", metavar="FILE", help="Where to write.  [default: standard output]")
def kmers(
    model: str,
    k: int | None,
    of: str | None,
    top: int | None,
    strands: str | None,
    jobs: int | None,
    output: str | None,
) -> None:
    """List the weight of every k-mer under a MODEL from 'gramian train'.

    After a line of comment, each has a k-mer, a tab and its weight, as deltaSVM expects. On both
    strands, only the first of a k-mer and its reverse complement is listed.

    \b
    Examples:
      gramian kmers ctcf.gramian -o weights.txt
      gramian kmers ctcf.gramian --top 20
    """
    reserve(other=output)
    predictor = gramian.load(model, light=True)
    predictor.n_jobs = jobs
    label = model_label(predictor, of)
    if label is None and predictor.task != "number":
        raise click.UsageError(f"{model} has a score for each label. Name one with --of.")
    with text_output(output) as out:
        gramian.write_kmer_weights(predictor, out, k, label, top=top, strands=strands)
