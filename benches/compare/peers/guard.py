"""A guard as a competent user would write it with watchdog and jsonpatch. Run it in the workspace."""

import json
import shutil
from pathlib import Path
from typing import Any

import jsonpatch
from watchdog.events import FileClosedEvent, FileMovedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

STATE = Path(".reversa/state.json")
PHASES = [None, "reconhecimento", "escavacao", "interpretacao", "geracao", "revisao"]


def is_valid(old: dict[str, Any], text: bytes) -> bool:
    try:
        new = json.loads(text)
        step = PHASES.index(new["phase"]) - PHASES.index(old["phase"])
    except (ValueError, KeyError, TypeError):
        return False
    removed = (op.get("from", op["path"]) for op in jsonpatch.make_patch(old, new) if op["op"] in ("remove", "move"))
    loses_field = any(not path.rsplit("/", 1)[1].isdigit() for path in removed)
    return step in (0, 1) and not loses_field and set(old["completed"]) <= set(new["completed"])


class Guard(FileSystemEventHandler):
    def __init__(self) -> None:
        self.good = Path("good.json").read_bytes()
        self.parsed = json.loads(self.good)

    def on_any_event(self, event: FileSystemEvent) -> None:
        text = STATE.read_bytes()
        if text == self.good:
            return
        if is_valid(self.parsed, text):
            self.good, self.parsed = text, json.loads(text)
            shutil.copyfile(STATE, "good.json")
        else:
            Path("rejected.json").write_bytes(text)
            with STATE.open("r+b") as file:
                file.write(self.good)
                file.truncate()


observer = Observer()
observer.schedule(Guard(), str(STATE.parent), event_filter=[FileClosedEvent, FileMovedEvent])
observer.start()
observer.join()
