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
    data_sets,
    deleting,
    downloads,
    examples,
    faults,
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

handler404, handler500 = deleting.not_found, faults.server_error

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
    path("jobs/delete/", deleting.jobs, name="jobs-delete"),
    path("jobs/side-by-side/", reports.choose_two, name="choose-two"),
    path("jobs/<uuid:job_id>/", jobs.detail, name="job"),
    path("jobs/<uuid:job_id>/progress/", jobs.progress, name="job-progress"),
    path("jobs/<uuid:job_id>/mail/", jobs.mail, name="job-mail"),
    path("jobs/<uuid:job_id>/stop/", jobs.stop, name="job-stop"),
    path("jobs/<uuid:job_id>/again/", jobs.again, name="job-again"),
    path("jobs/<uuid:job_id>/share/", jobs.share, name="job-share"),
    path("jobs/<uuid:job_id>/confirm/", jobs.confirm_again, name="job-confirm"),
    path("jobs/<uuid:job_id>/delete/", deleting.jobs, name="job-delete"),
    path("jobs/<uuid:job_id>/label/", jobs.label, name="job-label"),
    path("jobs/<uuid:job_id>/beside/<uuid:other_id>/", reports.beside, name="side-by-side"),
    path("jobs/<uuid:job_id>/beside/<uuid:other_id>/", include(_report_files)),
    path("jobs/<uuid:job_id>/recipe.json", downloads.recipe, name="job-recipe"),
    path("jobs/<uuid:job_id>/form/", preparation.waiting_form, name="job-form"),
    path("jobs/<uuid:job_id>/correct/", preparation.correct, name="job-correct"),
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
    path("data/", data_sets.every, name="datasets"),
    path("data/<uuid:upload_id>/", data_sets.page, name="dataset"),
    path("data/<uuid:upload_id>/file", data_sets.file, name="dataset-file"),
    path("data/<uuid:upload_id>/archive.zip", data_sets.archive, name="dataset-archive"),
    path("data/<uuid:upload_id>/advice/", advisor.of_dataset, name="dataset-advice"),
    path("data/<uuid:upload_id>/prepare/", preparation.start, name="dataset-prepare"),
    path("data/<uuid:upload_id>/delete/", deleting.data, name="dataset-delete"),
    path("data/<uuid:upload_id>/delete-all/", deleting.data, {"whole": True}, "dataset-delete-all"),
    path("account/", account.account, name="account"),
    path("account/sign-in/", account.sign_in, name="sign-in"),
    path("account/sign-in/sent/", account.sent, name="sign-in-sent"),
    path("account/sign-out/", account.sign_out, name="sign-out"),
    path("account/delete/", deleting.everything, name="account-delete"),
    path("account/tokens/<uuid:token_id>/revoke/", account.revoke, name="token-revoke"),
    path("prove/<str:token>/", account.prove, name="prove"),
    path("limits/", account.limits, name="limits"),
    path("weboccam.cgi", weboccam),
    path("api/v1/", api.urls),
    path("admin/login/", RedirectView.as_view(pattern_name="sign-in")),
    path("admin/", admin.site.urls),
]
