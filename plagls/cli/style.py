"""plagls style"""

import argparse
from pathlib import Path

from plagls.cli.options import add_options, resolve_settings
from plagls.cli.output import detect_terminal_style
from plagls.cli.terminal import print_notice
from plagls.reports.paths import format_path
from plagls.reports.style_curve import StyleChart, render_terminal_chart
from plagls.reports.style_curve_svg import render_svg_chart
from plagls.services.style import analyze_file_style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--format", choices=("text", "svg"), default="text")
    add_options(parser, "style", "sensitivity")


def run(args: argparse.Namespace) -> int:
    name = format_path(str(args.file))
    analysis = analyze_file_style(args.file, resolve_settings(args), name, print_notice)
    chart = StyleChart(name, analysis.document, analysis.curve, analysis.findings)
    if args.format == "svg":
        print(render_svg_chart(chart))
    else:
        print(render_terminal_chart(chart, detect_terminal_style()))
    return 0
