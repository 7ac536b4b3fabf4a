"""The Dagster entry point. The data folder is CORPUS_ASSETS_DATA, or else ./data."""

import dagster as dg

from corpus_assets.defs.build import build_definitions

defs = dg.Definitions.merge(build_definitions(), dg.Definitions(executor=dg.in_process_executor))
