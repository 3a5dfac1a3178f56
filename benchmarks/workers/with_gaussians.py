"""bncli on tables of numbers."""

import logging

import pandas as pd
from serving import median_time, serve

import bncli

logging.getLogger("bncli").setLevel(logging.ERROR)


def learn(columns, **options):
    frame = pd.DataFrame(columns, copy=False)
    bncli.learn(frame[:2000], **options)  # loads the kernels
    seconds, model = median_time(lambda: bncli.learn(frame, **options))
    return seconds, model.arcs


serve(globals())
