"""The small forms of signing in and of tokens."""

from django import forms


class SignInForm(forms.Form):
    email = forms.EmailField(
        label="Email address",
        help_text="Your address gets a link that signs you in, with no password.",
        max_length=254,
    )


class TokenForm(forms.Form):
    name = forms.CharField(label="Name of a new token", help_text="What it is for.", max_length=80)
