"""The meaning of LaTeX's commands and environments, by name."""

import re

from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup.lexer import (
    split_names,
)

ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdckb",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331",
        strict=True,
    )
)
SYMBOLS = dict(
    pair.split("=")
    for pair in split_names("""
        ss=ß ae=æ AE=Æ oe=œ OE=Œ aa=å AA=Å o=ø O=Ø l=ł L=Ł i=ı dots=… ldots=… S=§ textellipsis=…
        textendash=– textemdash=— textquoteleft=‘ textquoteright=’ textquotesingle='
        textquotedblleft=“ textquotedblright=” textquotedbl=" glqq=„ grqq=“ flqq=« frqq=» og=«
        fg=» guillemotleft=« guillemotright=» pounds=£ euro=€ TeX=TeX LaTeX=LaTeX
    """)
)
LIGATURES = {"``": "“", "''": "”", "`": "‘", "--": "–", "---": "—", '"`': "„"}

# For each command, the number of leading arguments that are not prose.
NON_PROSE_ARGUMENT_COUNTS = {
    **dict.fromkeys(
        split_names("""
            label ref eqref pageref autoref nameref cref Cref vref index input include
            includegraphics includepdf usepackage bibliography bibliographystyle addbibresource
            nocite vspace hspace color textcolor colorbox pagestyle thispagestyle pagenumbering
            selectlanguage foreignlanguage todo hypersetup graphicspath geometry captionsetup
            lstset tikzset lstinline lstinputlisting cline cmidrule scalebox rotatebox raisebox
            parbox ensuremath ce date email
        """),
        1,
    ),
    **dict.fromkeys(
        split_names("""
            setlength addtolength setcounter addtocounter newcommand renewcommand providecommand
            rule newtheorem multicolumn multirow resizebox fontsize DeclareMathOperator markboth
        """),
        2,
    ),
    **dict.fromkeys(("newenvironment", "renewenvironment", "definecolor", "addcontentsline"), 3),
}
INLINE_COMMAND = re.compile(r"text(?:\w\w|color|normal)|emph|underline|uline|mbox|hl|index|label")
HEADING_COMMANDS = "part|chapter|(?:sub)*section|(?:sub)?paragraph|(?:sub|frame)?title"
FORMULA_ENVIRONMENTS = "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math"
CODE_ENVIRONMENTS = (
    "[vV]erbatim|lstlisting|minted|comment|tikzpicture|algorithmic|filecontents|alltt"
)
ENVIRONMENTS_WITH_ARGUMENTS = (
    "tabular[xy]?|longtable|thebibliography|displaycquote|minipage|multicols|spacing|otherlanguage"
    "|(?:wrap|sub)(?:figure|table)"
)
KINDS_BY_ENVIRONMENT = {
    **dict.fromkeys(
        ("quote", "quotation", "verse", "displayquote", "quoting"), AnnotationKind.QUOTATION
    ),
    **dict.fromkeys(("itemize", "enumerate", "description"), AnnotationKind.LIST),
    **dict.fromkeys(("tabular", "tabularx", "tabulary", "longtable"), AnnotationKind.TABLE),
    "displaycquote": AnnotationKind.QUOTATION,
    **dict.fromkeys(("thebibliography", "CSLReferences"), AnnotationKind.BIBLIOGRAPHY),
}
