"""Django's admin, for staff. Rows change only through actions, which delete files with rows."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from jobs.deletion import erase_jobs, erase_owner, erase_upload, jobs_using
from jobs.models import Job, Mail, Owner, Upload
from jobs.models.mail import Fate

admin.site.unregister(Group)
admin.site.site_header = admin.site.site_title = "occamweb"


class _ReadOnly(admin.ModelAdmin):  # type: ignore[type-arg]  # not generic at run time
    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display

    def has_add_permission(self, *_: Any, **__: Any) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def confirmation(
        self, request: HttpRequest, rows: QuerySet[Any], jobs: QuerySet[Job]
    ) -> HttpResponse:
        """The page that says what a deletion takes with it, and sends its action again."""
        context = self.admin_site.each_context(request) | {
            "title": "Delete for good?",
            "opts": self.opts,
            "rows": rows,
            "jobs": jobs.count(),
            "uploads": Upload.objects.filter(owner__in=rows).count() if rows.model is Owner else 0,
        }
        return render(request, "admin/confirm_deletion.html", context)


@admin.register(Job)
class JobAdmin(_ReadOnly):
    list_display = ("id", "owner", "analysis", "state", "attempts", "created", "started", "ended")
    list_filter = ("state", "analysis")
    search_fields = ("owner__email",)
    actions = ("kill", "erase")

    @admin.action(description="Kill")
    def kill(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            job.stop(by_staff=job.owner_id != request.user.pk)

    @admin.action(description="Delete for good, with their reports")
    def erase(self, request: HttpRequest, jobs: QuerySet[Job]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.confirmation(request, jobs, jobs)
        erase_jobs(jobs)
        return None


@admin.register(Upload)
class UploadAdmin(_ReadOnly):
    list_display = ("id", "owner", "kind", "size", "created", "used")
    search_fields = ("owner__email",)
    actions = ("erase",)

    @admin.action(description="Delete for good, with their jobs")
    def erase(self, request: HttpRequest, uploads: QuerySet[Upload]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.confirmation(request, uploads, jobs_using(uploads))
        erase_upload(*uploads)
        return None


@admin.register(Owner)
class OwnerAdmin(_ReadOnly):
    list_display = ("id", "email", "is_staff", "created")
    search_fields = ("email",)
    actions = ("erase",)

    @admin.action(description="Delete for good, with all their data and jobs")
    def erase(self, request: HttpRequest, owners: QuerySet[Owner]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.confirmation(request, owners, Job.objects.filter(owner__in=owners))
        for owner in owners:
            erase_owner(owner)
        return None


@admin.register(Mail)
class MailAdmin(_ReadOnly):
    list_display = ("id", "address", "fate", "attempts", "problem", "sent")
    list_filter = ("fate",)
    search_fields = ("address",)
    actions = ("retry",)

    @admin.action(description="Try those that failed again")
    def retry(self, request: HttpRequest, mail: QuerySet[Mail]) -> None:
        mail.filter(fate=Fate.FAILED).update(fate=Fate.WAITING, first_try=None)
