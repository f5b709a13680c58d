"""`gramian kmers`."""

import click

import gramian
from gramian._cli.commands.positions import label_option, model_label
from gramian._cli.options import Command
from gramian._cli.output import check_outputs, text_output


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
@click.option("-j", "--jobs", type=int, metavar="N", help="Threads.  [default: all cores]")
@click.option("-o", "--output", metavar="FILE", help="Where to write.  [default: standard output]")
def kmers(
    model: str, k: int | None, of: str | None, top: int | None, jobs: int | None, output: str | None
) -> None:
    """List the weight of every k-mer under a MODEL from 'gramian train'.

    A line has a k-mer, a tab and its weight, and there is no header, as deltaSVM expects. On both
    strands, only the first of a k-mer and its reverse complement is listed.

    \b
    Examples:
      gramian kmers ctcf.gramian -o weights.txt
      gramian kmers ctcf.gramian --top 20
    """
    check_outputs([model], output)
    predictor = gramian.load(model, light=True)
    predictor.n_jobs = jobs
    label = model_label(predictor, of)
    if label is None and predictor.task != "number":
        raise click.UsageError(f"{model} has a score for each label. Name one with --of.")
    weights = gramian.kmer_weights(predictor, k, label)
    listed = sorted(weights, key=weights.__getitem__, reverse=True)[:top] if top else weights
    if not all(letter.isalnum() for letter in set().union(*listed)):
        raise ValueError(
            f"{model} has learned from text, whose blanks and signs would break this table. Use "
            f"'gramian predict --explain'."
        )
    with text_output(output) as out:
        out.writelines(f"{kmer}\t{weights[kmer]:.6g}\n" for kmer in listed)
