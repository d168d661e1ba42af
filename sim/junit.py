"""Reports as JUnit XML: a suite for each core and simulator, and a test case for each check."""

from collections.abc import Mapping
from xml.etree import ElementTree

from assocore.base.files import StrPath, printable, write_atomically
from assocore.sim.cosim import Report


def write_junit(reports: Mapping[str, Report], path: StrPath) -> None:
    root = ElementTree.Element("testsuites", name="assocore")
    for name, report in reports.items():
        root.append(_suite(name, report))
    for count in ("tests", "failures", "skipped"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    ElementTree.indent(root)
    write_atomically(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _suite(name: str, report: Report) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=name, time=f"{report.seconds:.3f}", errors="0")
    summary = report.to_json()
    keys = ("model_hash", "seed", "fault_seed", "values_compared")
    facts = {key: summary[key] for key in keys if key in summary}
    facts["not_checked"] = "; ".join(report.unchecked)
    properties = ElementTree.SubElement(suite, "properties")
    for key, value in (facts | summary["versions"]).items():
        ElementTree.SubElement(properties, "property", name=key, value=str(value))
    for step in report.steps:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=step)
        tally = report.tallies.get(step)
        if tally is None:
            ElementTree.SubElement(case, "skipped", message="an earlier check had failed")
        elif tally.mismatches:
            message = printable(str(tally.first_mismatches[0]))
            failure = ElementTree.SubElement(case, "failure", message=message)
            failure.text = "\n".join(map(printable, report.failure()))
    for count, tag in (("tests", "testcase"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(count, str(len(suite.findall(tag))))
    return suite
