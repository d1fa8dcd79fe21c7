"""Running scripts in pages, all in one start of a browser that reaches no network."""

import json
import subprocess
import threading
from base64 import b64decode
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from harness import program, running

HELPERS = """
const all = query => [...document.querySelectorAll(query)];
const texts = query => all(query).map(each => each.textContent);
const text = query => texts(query)[0];
const rows = id => all(`#${id} tbody tr`).map(row => [...row.cells].map(x => x.textContent));
const find = (query, part) => all(query).find(each => each.textContent.includes(part));
const click = (query, part) => find(query, part).click();
const press = (target, key) =>
    target.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
const set = (id, value, event = 'change') => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
};
const back = () => new Promise(done => {
  addEventListener('popstate', () => setTimeout(done), {once: true});
  history.back();
});
const seen = {};
"""

DRIVER = """<body><script>
const addresses = %s, answers = [];
function next() {
  const frame = document.createElement('iframe'), line = `\\nANSWER ${btoa(encodeURI(
      JSON.stringify(answers)))} END\\n`;
  if (answers.length == addresses.length) return (window.dump ?? console.log)(line);
  Object.assign(frame, {width: 800, height: 700, src: addresses[answers.length]});
  document.body.replaceChildren(frame);
}
onmessage = event => { answers.push(event.data); next(); };
next();
</script>"""

FIREFOX_SETTINGS = {
    "browser.dom.window.dump.enabled": True,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def browser_command(browser: str, folder: Path) -> list[str]:
    if browser == "chromium":
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking"
        flags += " --no-proxy-server --enable-logging=stderr"
        unresolved = "--host-resolver-rules=MAP * ~NOTFOUND"
        return [program(browser), *flags.split(), unresolved, f"--user-data-dir={folder}"]
    settings = (f'user_pref("{key}", {json.dumps(x)});\n' for key, x in FIREFOX_SETTINGS.items())
    (folder / "user.js").write_text("".join(settings))
    return [program(browser), "--headless", "--no-remote", "--profile", str(folder)]


def in_pages(browser: str, folder: Path, visits: dict[str, tuple[str, str, str]]) -> dict[str, Any]:
    """A visit is a page, the end of its address, and a script that fills in `seen`."""
    for name, (page, _, script) in visits.items():
        (folder / f"{name}.html").write_text(
            f"{page}<script>(async () => {{ {HELPERS} await new Promise(x => setTimeout(x));"
            f" try {{ {script} }} catch (error) {{ seen.error = error + error.stack; }}"
            " parent.postMessage(seen, '*'); })()</script>"
        )
    driver = folder / "driver.html"
    driver.write_text(DRIVER % json.dumps([f"{name}.html{x[1]}" for name, x in visits.items()]))
    (folder / "settings").mkdir()
    command = [*browser_command(browser, folder / "settings"), driver.as_uri()]
    with running("sh", "-c", 'exec "$@" 2>&1', "sh", *command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines, found = process.stdout, []
        reader = threading.Thread(
            target=lambda: found.append(next((x for x in lines if "ANSWER " in x), "")), daemon=True
        )
        reader.start()
        reader.join(180)
    assert found and found[0], f"{browser} gave no answer"
    return dict(
        zip(visits, json.loads(unquote(b64decode(found[0].split("ANSWER ")[1].split()[0]))))
    )
