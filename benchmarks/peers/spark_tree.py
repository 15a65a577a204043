"""Spark MLlib's decision tree in local mode. Reading, coding and caching the table are not timed."""

import time

from clock import answer, arguments
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

given = arguments()
spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.driver.memory", "12g")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")
table = spark.read.parquet(given["folder"])
texts = [name for name, kind in table.dtypes if kind == "string"]
table = table.fillna(0).fillna("missing")  # its trees take no missing values
table = (
    StringIndexer(inputCols=texts, outputCols=[f"{name}_code" for name in texts]).fit(table).transform(table)
)
inputs = [name for name in table.columns if name not in (*texts, "target_code")]
table = (
    VectorAssembler(inputCols=inputs, outputCol="features").transform(table).select("features", "target_code")
)
table.cache().count()

tree = DecisionTreeClassifier(labelCol="target_code", maxDepth=given["depth"], maxBins=given["bins"])
tree.fit(table.limit(100_000))
start = time.perf_counter()
tree.fit(table)
answer(seconds=time.perf_counter() - start)
spark.stop()
