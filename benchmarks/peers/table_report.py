"""skrub's TableReport, from a table in memory to a page with a graph per column and the associations."""

import pandas as pd
from clock import answer, arguments, seconds
from skrub import TableReport, __version__


def page(frame):
    return TableReport(frame, plot_distributions=True, compute_associations=True, verbose=0).html()


table = pd.read_csv(arguments()["table"])
answer(seconds=seconds(lambda: page(table), warm_up=lambda: page(table.iloc[:100, -4:])), version=__version__)
