import numpy as np
import pytest
from matplotlib.figure import Figure

import gramian as gr
from gramian.plot import link_scores


def test_the_plot_counts_the_rows_and_marks_the_threshold():
    left, right = ["ann lee", "ann lee", "bob leek", ""], ["ann lee", "bo li"]
    found = gr.link(left, right, threshold=0.9, details=True)
    ax = link_scores(found, ax=Figure().subplots())
    unmatched, both, _ = (patch.get_data().values for patch in ax.patches)
    assert np.flatnonzero(unmatched).tolist() == [int(found.score[2] * 50)]
    assert (both[-1], both.sum()) == (2, 3)
    assert ax.lines[0].get_xdata()[0] == 0.9
    with pytest.raises(TypeError, match="details=True"):
        link_scores(gr.link(left, right, threshold=0.9))
