"""The small forms of signing in, of tokens, and of importing."""

from django import forms

from occamweb.forms.fields import data_file


class SignInForm(forms.Form):
    email = forms.EmailField(
        label="Email address",
        help_text="Your address gets a link that signs you in, with no password.",
        max_length=254,
    )


class TokenForm(forms.Form):
    name = forms.CharField(label="Name of a new token", help_text="What it is for.", max_length=80)


class ImportForm(forms.Form):
    archive = data_file(
        "A data set from another site",
        "The zip that its page gives, with its versions, preparations and reports.",
    )
    archive.required = True
