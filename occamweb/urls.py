from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from occamweb.api.routes import api
from occamweb.forms.catalogue import FORMS
from occamweb.old_protocol.views import weboccam
from occamweb.views import (
    account,
    advisor,
    analyses,
    answers,
    downloads,
    examples,
    help,
    home,
    jobs,
    lists,
    next_steps,
    preparation,
    reports,
    rows,
)

_report_files = [
    path("report.<slug:suffix>", downloads.report),
    path("tables/<slug:key>.csv", downloads.table),
    path("figures/<slug:key>.<slug:suffix>", downloads.figure),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("advice/", advisor.choose_data, name="advice"),
    path("help/", help.page, name="help"),
    path("help/<slug:name>/", help.page, name="help"),
    *(path(f"{name}/", analyses.form_page, {"analysis": name}, name=name) for name in FORMS),
    path("examples/<slug:slug>/", examples.run, name="run-example"),
    path("examples/<str:name>", examples.download, name="example"),
    path("jobs/", lists.log, name="jobs"),
    path("jobs/active/", lists.manage, name="manage"),
    path("jobs/<uuid:job_id>/", jobs.detail, name="job"),
    path("jobs/<uuid:job_id>/progress/", jobs.progress, name="job-progress"),
    path("jobs/<uuid:job_id>/stop/", jobs.stop, name="job-stop"),
    path("jobs/<uuid:job_id>/again/", jobs.again, name="job-again"),
    path("jobs/<uuid:job_id>/share/", jobs.share, name="job-share"),
    path("jobs/<uuid:job_id>/confirm/", jobs.confirm_again, name="job-confirm"),
    path("jobs/<uuid:job_id>/delete/", jobs.delete, name="job-delete"),
    path("jobs/<uuid:job_id>/suggested/", next_steps.suggested, name="job-suggested"),
    path("jobs/<uuid:job_id>/fit/<int:number>/", next_steps.fit, name="job-fit"),
    path("jobs/<uuid:job_id>/questions/", advisor.questions, name="job-questions"),
    path(
        "jobs/<uuid:job_id>/answer/<int:question>/<int:number>/", answers.answer, name="job-answer"
    ),
    path("jobs/<uuid:job_id>/follow/<int:number>/", advisor.follow, name="job-follow"),
    path("jobs/<uuid:job_id>/prepare/", preparation.save, name="job-prepare"),
    path("jobs/<uuid:job_id>/preparation/", preparation.before_rerun, name="job-preparation"),
    path("jobs/<uuid:job_id>/restore/", preparation.restore, name="job-restore"),
    path("jobs/<uuid:job_id>/count/", rows.count, name="job-count"),
    path("jobs/<uuid:job_id>/rows/", rows.tick, name="job-rows"),
    path("jobs/<uuid:job_id>/file", downloads.file, name="job-file"),
    path("jobs/<uuid:job_id>/", include(_report_files)),
    path("jobs/<uuid:job_id>/<path:key>/", next_steps.follow, name="job-next"),
    path("shared/<slug:token>/", reports.shared, name="shared"),
    path("shared/<slug:token>/", include(_report_files)),
    path("data/", lists.datasets, name="datasets"),
    path("data/<uuid:upload_id>/advice/", advisor.of_dataset, name="dataset-advice"),
    path("data/<uuid:upload_id>/prepare/", preparation.start, name="dataset-prepare"),
    path("data/<uuid:upload_id>/delete/", lists.delete_dataset, name="dataset-delete"),
    path("account/", account.account, name="account"),
    path("account/sign-in/", account.sign_in, name="sign-in"),
    path("account/sign-out/", account.sign_out, name="sign-out"),
    path("account/delete/", account.delete, name="account-delete"),
    path("account/tokens/<uuid:token_id>/revoke/", account.revoke, name="token-revoke"),
    path("prove/<str:token>/", account.prove, name="prove"),
    path("limits/", account.limits, name="limits"),
    path("weboccam.cgi", weboccam),
    path("api/v1/", api.urls),
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in")),
    path("admin/", admin.site.urls),
]
