"""One reader of what users pass in: tables, their columns, labels, groups and settings."""

from shiftlearn._data.columns import category_names, column_values, is_numeric
from shiftlearn._data.labels import (
    as_groups,
    as_labels,
    as_probabilities,
    class_codes,
    group_pair,
    pooled_class_codes,
    source_groups,
)
from shiftlearn._data.numbers import as_numbers, as_vector, as_weights
from shiftlearn._data.settings import Seed, check_count, check_range, integer_seed
from shiftlearn._data.tables import (
    align,
    as_table,
    check_rows,
    column_names,
    in_column_order,
    in_model_order,
    match_columns,
    row_count,
    stack_rows,
    take_rows,
)
from shiftlearn._data.types import Array, Table
