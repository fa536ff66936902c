"""A small evaluator of the calculator's formulas, for machines without a spreadsheet program."""

import ast
import math
import operator
import re
import statistics
from functools import cache

from openpyxl.formula import Tokenizer

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Eq: operator.eq,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
}


def _is_number(value):
    return isinstance(value, int | float)


def _format_text(value):
    return "" if value is None else str(value)


def _list_numbers(*arguments):
    values = [x for item in arguments for x in (item if isinstance(item, list) else [item])]
    return [value for value in values if _is_number(value)]


_SCALAR_FUNCTIONS = {
    "ISNUMBER": _is_number,
    "LN": math.log,
    "EXP": math.exp,
    "ASINH": math.asinh,
    "TRIM": lambda value: " ".join(_format_text(value).split()),
    "UPPER": str.upper,
    "EXACT": operator.eq,
}
# Their arguments are evaluated for each row of the ranges in them.
_RANGE_FUNCTIONS = {
    "SUM": lambda values: sum(_list_numbers(values)),
    "MIN": lambda *values: min(_list_numbers(*values)),
    "MAX": lambda *values: max(_list_numbers(*values)),
    "MEDIAN": lambda values: statistics.median(_list_numbers(values)),
    "AVERAGE": lambda values: statistics.fmean(_list_numbers(values)),
    "COUNTA": lambda values: sum(value is not None for value in values),
    "SUMPRODUCT": math.sumprod,
    "MATCH": lambda value, values, _: values.index(value) + 1,
    "INDEX": lambda values, number: values[number - 1],
}


@cache
def _parse_formula(formula):
    """Return `formula` as a Python syntax tree in which a reference is a bytes constant."""
    tokens = [
        repr(token.value.encode()) if token.subtype == "RANGE" else re.sub("^=$", "==", token.value)
        for token in Tokenizer(formula).items
    ]
    return ast.parse("".join(tokens), mode="eval").body


class FormulaEvaluator:
    """Computes the cells of an openpyxl `workbook`."""

    def __init__(self, workbook):
        self._workbook, self._values = workbook, {}

    def get_value(self, sheet, address):
        if (sheet, address) not in self._values:
            cell = self._workbook[sheet][address]
            value = getattr(cell.value, "text", cell.value)
            if cell.data_type == "f":
                value = self._evaluate(_parse_formula(value), sheet, None)
            self._values[sheet, address] = value
        return self._values[sheet, address]

    def _evaluate(self, node, sheet, index):
        """Return the value of `node`. A range stands for its cell at `index`."""
        match node:
            case ast.Constant(bytes() as reference):
                sheet, column, rows = _parse_reference(reference, sheet)
                return self.get_value(sheet, f"{column}{rows[index if len(rows) > 1 else 0]}")
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), operand):
                return -self._evaluate(operand, sheet, index)
            case ast.BinOp(left, symbol, right) | ast.Compare(left, [symbol], [right]):
                operands = (self._evaluate(side, sheet, index) for side in (left, right))
                return _OPERATORS[type(symbol)](*operands)
            case ast.Call(ast.Name("IF"), [condition, *branches]):
                branch = branches[not self._evaluate(condition, sheet, index)]
                return self._evaluate(branch, sheet, index)
            case ast.Call(ast.Name("IFERROR"), [value, fallback]):
                try:
                    return self._evaluate(value, sheet, index)
                except ValueError:
                    return self._evaluate(fallback, sheet, index)
            case ast.Call(ast.Name(name), arguments) if name in _RANGE_FUNCTIONS:
                return _RANGE_FUNCTIONS[name](*(self._expand(item, sheet) for item in arguments))
            case ast.Call(ast.Name(name), arguments):
                values = (self._evaluate(item, sheet, index) for item in arguments)
                return _SCALAR_FUNCTIONS[name](*values)
        raise NotImplementedError(ast.dump(node))

    def _expand(self, node, sheet):
        """Return the list of the values of `node` if it has a range, else its single value."""
        for child in _walk_operands(node):
            if (
                isinstance(child, ast.Constant)
                and isinstance(child.value, bytes)
                and b":" in child.value
            ):
                row_count = len(_parse_reference(child.value, sheet)[2])
                return [self._evaluate(node, sheet, index) for index in range(row_count)]
        return self._evaluate(node, sheet, None)


def _walk_operands(node):
    """Yield `node` and its descendants, but not the arguments of range functions."""
    yield node
    if not (isinstance(node, ast.Call) and node.func.id in _RANGE_FUNCTIONS):
        for child in ast.iter_child_nodes(node):
            yield from _walk_operands(child)


@cache
def _parse_reference(reference, default_sheet):
    """Return the sheet, the column and the row numbers of a reference within one column."""
    sheet, _, address = reference.decode().replace("$", "").rpartition("!")
    cells = re.findall(r"([A-Z]+)(\d+)", address)
    return sheet or default_sheet, cells[0][0], range(int(cells[0][1]), int(cells[-1][1]) + 1)
