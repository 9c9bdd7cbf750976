"""The profile of this machine."""

import platform
import re
from pathlib import Path

import psutil

from trialbook.records.notebook import Notebook
from trialbook.records.record import Json, Record
from trialbook.records.writing import create_record
from trialbook.runs.probing import ask
from trialbook.runs.redaction import Redactor


def describe_machine(redactor: Redactor) -> Json:
    return {
        "system": platform.system() or "unknown",
        "release": redactor.file_name(platform.release()) or None,  # a kernel built at home may carry its maker's name
        "architecture": platform.machine() or None,
        "cpu": _cpu_model() or None,
        "logicalCpus": psutil.cpu_count(),
        "physicalCores": psutil.cpu_count(logical=False),
        "memoryBytes": psutil.virtual_memory().total,
        "gpus": ask(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).splitlines() or None,
    }


def machine_record(notebook: Notebook, profile: Json) -> Record:
    """The notebook's equal profile, or else a new one."""
    for record in notebook.of_kind("machine"):
        equal = all(record.data.get(key) == value for key, value in profile.items())
        if equal and not (record.upstream or record.retracted):
            return record
    return create_record(notebook, "machine", profile)


def _cpu_model() -> str:
    if platform.system() == "Darwin":
        return ask(["sysctl", "-n", "machdep.cpu.brand_string"])
    listing = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"^(.+?)\s*: (.+)", listing.read_text(), re.MULTILINE)) if listing.is_file() else {}
    if facts.keys() >= {"model name", "cpu family", "model"}:
        # A virtual machine may give every generation of a processor the same name.
        return f"{facts['model name'].strip()} (family {facts['cpu family']}, model {facts['model']})"
    return facts.get("model name") or platform.processor()
