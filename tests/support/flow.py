"""The file that both editors work on."""

CALLS = [f"{name} = fetch_user({name}_id)" for name in ("owner", "guest", "admin")]
START = ["import json", "", *CALLS, "", "with open(path) as f:", "    data = json.loa"]
END = [line.replace("fetch_user", "load_account").replace(".loa", ".load(f)") for line in START]
