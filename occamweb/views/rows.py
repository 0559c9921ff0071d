"""Choosing an upload's rows: a condition's live count, and ticks by hand."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from uuid import UUID

import numpy as np
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from engine.data.cases import rows_listed, rows_text
from engine.data.expressions.evaluate import names_in, rows_meeting
from engine.data.formulas import formulas_for, with_formulas
from engine.data.lags import with_time
from engine.data.table import Table
from engine.data.weights import frequencies, weights_of
from engine.errors import DataError, OccamError, shorten
from engine.io import parsed
from jobs.models import Job
from jobs.sources import manner_of
from occamweb.checking import start_check
from occamweb.preparing import store_recipe, stored_recipe
from occamweb.views.preparation import own_check

ROWS_PER_PAGE = 100
_COLUMNS_SHOWN = 12
_NOT_READ = "The file has to be read again. Press Update."


@require_POST
def count(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Count the rows that meet a condition, as in "41 of 189 rows", or say what is wrong."""
    job, text = own_check(request, job_id), request.POST.get("where", "")
    recipe = job.recipe
    try:
        with _table(job) as table:
            rows, odd = len(table), list[str]()
            if text.strip():
                timed = with_time(table, replace(recipe, where=text, lags=None))
                text = timed.where
                own = with_formulas(table, formulas_for(names_in(text), timed.derive), [])
                weights = frequencies(table, recipe, weights_of(table, recipe))
                meeting, odd = rows_meeting(text, own, weights, "where")
                rows = int(meeting.sum())
            context = {"count": f"{rows:,} of {len(table):,} rows", "odd": odd}
    except OccamError as error:
        context = {"wrong": error.cause}
    return render(request, "preparation/count.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def tick(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Show a page of rows, and store which are ticked as used and as test rows."""
    job = own_check(request, job_id)
    recipe = stored_recipe(job.upload)
    try:
        with _table(job) as table:
            page = Paginator(range(len(table)), ROWS_PER_PAGE).get_page(request.GET.get("page"))
            rows = np.array(page.object_list)
            out = rows_listed(recipe.leave_out, len(table), "leave_out")
            test = rows_listed(recipe.test_rows, len(table), "test_rows")
            names = list(islice(table.columns, _COLUMNS_SHOWN))
            cells = [table.columns[name].take(rows).words.texts() for name in names]
        if request.method == "POST":
            out[rows] = [str(row + 1) not in request.POST.getlist("use") for row in rows]
            test[rows] = [str(row + 1) in request.POST.getlist("test") for row in rows]
            ticked = replace(recipe, leave_out=rows_text(out), test_rows=rows_text(test))
            store_recipe(job.upload, ticked, request.POST.get("seen"))
            if (go := request.POST.get("go", "")).isdecimal():
                return redirect(f"{request.path}?page={go}")
            return redirect("job", start_check(job.upload, job.typed.get("then")).id)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("job", job.id)
    shown = [
        {
            "number": row + 1,
            "used": not out[row],
            "test": test[row],
            "cells": list(map(shorten, own)),
        }
        for row, *own in zip(rows.tolist(), *cells, strict=True)
    ]
    context = {"job": job, "page": page, "names": names, "rows": shown}
    return render(request, "preparation/rows.html", context)


@contextmanager
def _table(job: Job) -> Iterator[Table]:
    """Open the parsed copy that the job left, since the web process never parses an upload."""
    upload = job.upload
    if not upload.parsed or upload.parsed_as != manner_of(job.recipe, False):
        raise DataError(_NOT_READ)
    try:
        with upload.parsed.open("rb") as file, parsed.opened(file.file) as table:
            assert isinstance(table, Table), "pairs are parsed in another manner"
            yield table
    except (EOFError, OSError, zipfile.BadZipFile):
        raise DataError(_NOT_READ) from None
