from django.urls import path
from django.views.generic import RedirectView

from occamweb.pages import analyses, downloads, examples, jobs, next_steps

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="search"), name="home"),
    *(
        path(f"{name}/", analyses.form_page, {"analysis": name}, name=name)
        for name in analyses.FORMS
    ),
    path("examples/<slug:slug>/", examples.run, name="run-example"),
    path("examples/<slug:stem>.txt", examples.download, name="example"),
    path("jobs/", jobs.listing, name="jobs"),
    path("jobs/<uuid:job_id>/", jobs.detail, name="job"),
    path("jobs/<uuid:job_id>/progress/", jobs.progress, name="job-progress"),
    path("jobs/<uuid:job_id>/stop/", jobs.stop, name="job-stop"),
    path("jobs/<uuid:job_id>/again/", jobs.again, name="job-again"),
    path("jobs/<uuid:job_id>/suggested/", next_steps.suggested, name="job-suggested"),
    path("jobs/<uuid:job_id>/fit/<int:number>/", next_steps.fit, name="job-fit"),
    path("jobs/<uuid:job_id>/tables/<slug:key>.csv", downloads.table, name="job-table"),
    path("jobs/<uuid:job_id>/report.<slug:suffix>", downloads.report, name="job-report"),
    path(
        "jobs/<uuid:job_id>/figures/<slug:key>.<slug:suffix>", downloads.figure, name="job-figure"
    ),
]
