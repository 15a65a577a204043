"""pandas reading a CSV file, with its default engine and type inference."""

import pandas as pd
from clock import answer, arguments, seconds

path = arguments()["path"]
answer(seconds=seconds(lambda: pd.read_csv(path)), version=pd.__version__)
