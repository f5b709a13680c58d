"""Print how far Nyström features of the German word list are from the exact kernel.

python benches/nystroem_error.py
"""

import corpora
import numpy as np
from sklearn.decomposition import PCA, KernelPCA
from speed_scale import relative_error

import gramian as gr

COMPONENTS = (250, 1000, 4000)


def main() -> None:
    words = corpora.words("ngerman")
    sample = corpora.sample(words, 2000)
    print(f"| `n` | {' | '.join(f'{count:,} components' for count in COMPONENTS)} |")
    print("|---" * (1 + len(COMPONENTS)) + "|")
    for n in (2, (2, 3), 3):
        kernel, cells = gr.Spectrum(n=n, normalize=True), []
        exact = kernel(sample)
        axes = KernelPCA(10, kernel="precomputed").fit_transform(exact)
        for count in COMPONENTS:
            features = gr.Nystroem(kernel, count, random_state=0).fit(words).transform(sample)
            found = PCA(10, svd_solver="arpack", random_state=0).fit_transform(features)
            errors = relative_error(features, exact), relative_error(found, axes @ axes.T)
            cells.append(" / ".join(np.format_float_positional(e, 3, False) for e in errors))
        print(f"| {n} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
