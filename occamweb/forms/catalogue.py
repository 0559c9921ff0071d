"""Every analysis's form, in the order of the menu."""

from occamweb.forms.averaging import AverageForm, LogisticForm
from occamweb.forms.base import AnalysisForm
from occamweb.forms.compare import CompareForm
from occamweb.forms.fit import FitForm, StateFitForm
from occamweb.forms.interactions import InteractionsForm
from occamweb.forms.optimal import CtaForm, OdaForm
from occamweb.forms.rules import RulesForm
from occamweb.forms.search import SearchForm, StateSearchForm
from occamweb.forms.smooth import SmoothForm
from occamweb.forms.validate import ValidateForm

OF_OCCAM: list[type[AnalysisForm]] = [
    SearchForm,
    StateSearchForm,
    FitForm,
    StateFitForm,
    CompareForm,
]
FURTHER: list[type[AnalysisForm]] = [
    AverageForm,
    LogisticForm,
    SmoothForm,
    InteractionsForm,
    RulesForm,
    OdaForm,
    CtaForm,
    ValidateForm,
]
FORMS = {form.analysis: form for form in (*OF_OCCAM, *FURTHER)}
