"""Drives the pages that tests/cli/html.bats writes into the current directory."""

import json
import pathlib
import unittest

import browser
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By


def cli_shares(name: str) -> dict[str, str]:
    functions = json.loads(pathlib.Path(name).read_text())["functions"]
    return {row["symbol"]: f"{row['share']:.2f}%" for row in functions}


class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.driver = browser.start()
        cls.addClassCleanup(cls.driver.quit)

    def setUp(self):
        self.open("report.html")

    def tearDown(self):
        self.assertEqual(self.driver.get_log("browser"), [])
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        urls = [e["params"]["request"]["url"] for e in events
                if e["method"] == "Network.requestWillBeSent"]
        self.assertTrue(urls)
        self.assertEqual([u for u in urls if not u.startswith("data:") and u not in self.opened], [])

    opened = set()

    def open(self, name):
        url = pathlib.Path(name).resolve().as_uri()
        self.opened.add(url)
        self.driver.get(url)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def column(self, title, grid="table"):
        index = self.texts(f"#{grid} .head .cell").index(title) + 1
        return self.texts(f"#{grid} .rows .cell:nth-child({index})")

    def selected(self, grid):
        return " ".join(self.texts(f"#{grid} [aria-selected=true] .cell"))

    def heading(self, title):
        return self.driver.find_element(By.XPATH, f"//*[@id='table']//button[.='{title}']")

    def bar(self, kind, label):
        return self.driver.find_element(
            By.XPATH, f"//*[@class='node {kind}'][starts-with(., '{label}')]")

    def shares(self):
        self.find("#tab-functions").click()
        return dict(zip(self.column("where"), self.column("time")))

    def test_opens_at_the_hottest_block_and_its_source(self):
        self.assertIn("spin+0x2..0x7", self.selected("table"))
        self.assertIn("the hot line", self.selected("source"))
        self.assertIn("inc", self.selected("assembly"))
        self.assertEqual(len(self.texts("#assembly .marked")), 3)
        self.assertEqual(len(self.texts(".arrows path")), 1)
        self.assertIn("100.00% from 2 cycles", self.texts("#detail rect title"))

    def test_sorts_both_ways_by_mouse_and_keyboard(self):
        self.heading("cycles").click()
        cycles = [float(text) for text in self.column("cycles")]
        self.assertEqual(cycles, sorted(cycles, reverse=True))
        self.assertEqual((cycles[0], cycles[-1]), (6, 1))
        self.press(Keys.ENTER)
        self.assertEqual([float(text) for text in self.column("cycles")], sorted(cycles))
        self.heading("where").click()
        self.assertEqual(self.column("where"), sorted(self.column("where")))

    def test_filters_tables_and_chart(self):
        self.press("/WAL")
        self.assertEqual(self.find("#count").text, "3 of 12 blocks")
        self.assertEqual([t.split()[0] for t in self.texts(".node.function")], ["walk"])
        self.press("zzz")
        self.assertEqual(self.find("#table .empty").text, "No blocks match the filter.")
        self.assertEqual(self.texts(".node"), [])

    def test_shares_equal_the_command_lines(self):
        self.press("/-evil -main", Keys.ENTER)
        self.assertEqual(self.shares(), cli_shares("absolute.json"))
        self.press("%")
        self.assertEqual(self.shares(), cli_shares("relative.json"))
        self.open("relative.html")
        self.assertEqual(self.shares(), cli_shares("relative.json"))
        self.find("#absolute").click()
        self.assertEqual(self.shares(), cli_shares("absolute.json"))

    def test_relative_shares_of_branches_equal_the_command_lines(self):
        self.open("branches.html")
        branches = json.loads(pathlib.Path("branches.json").read_text())["branches"]
        self.assertEqual(self.column("share"), [f"{row['share']:.2f}%" for row in branches])

    def test_drills_down_the_chart(self):
        self.assertLess(self.bar("caller", "main").rect["y"], self.bar("function", "walk").rect["y"])
        self.bar("function", "walk").click()
        self.assertEqual(self.bar("function", "walk").rect["width"], self.bar("caller", "all").rect["width"])
        self.find(".node.loop").click()
        self.assertRegex(self.selected("table"), r"4\.0 \([\d.]+\.\.[\d.]+\).*walk\+0x2")
        self.assertIn("the warm line", self.selected("source"))
        self.bar("caller", "all").click()
        self.assertEqual(len(self.texts(".node.function")), 4)

    def test_works_by_keyboard(self):
        self.press("3", Keys.DOWN, Keys.ENTER)
        self.assertEqual(self.find("#assembly-title").text, "walk")
        self.press(Keys.END, Keys.UP)
        self.assertIn("jn", self.selected("source"))
        self.press(Keys.ENTER)
        self.assertIn("inc", self.selected("assembly"))
        self.press(Keys.ESCAPE, Keys.UP)
        self.assertEqual(self.find("#assembly-title").text, "spin")
        self.find("#chart").send_keys(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
        self.assertEqual([t.split()[0] for t in self.texts(".node.function")], ["walk"])
        self.press("?")
        self.assertTrue(self.find("#help").is_displayed())

    def test_hostile_names_stay_text(self):
        for view in "1243":
            self.press(view)
            self.assertIn("<i>app", self.column("binary"))
        self.press("/evil", Keys.ENTER)
        self.assertIn("evil</script><img/src=x/onerror=alert(1)>", self.find("#detail").text)
        self.assertIn("</script><script>alert(2)</script><!--", self.selected("source"))
        self.assertEqual(self.column("process"), ["<u>?[7mcomm"])
        self.assertEqual(self.texts("img, b, i, u"), [])
        self.assertEqual(len(self.texts("script")), 2)

    def test_the_policy_stops_foreign_scripts(self):
        self.assertFalse(self.driver.execute_script("""
            const script = document.createElement("script");
            script.textContent = "window.hasRun = true";
            document.body.append(script);
            return Boolean(window.hasRun);"""))
        self.assertIn("Content Security Policy", self.driver.get_log("browser")[0]["message"])

    def test_follows_the_systems_theme_and_the_button(self):
        def is_dark():
            return int(self.find("body").value_of_css_property("background-color")[5:].split(",")[0]) < 128

        for scheme in ("dark", "light"):
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
                "features": [{"name": "prefers-color-scheme", "value": scheme}]})
            self.open("report.html")
            self.assertEqual(is_dark(), scheme == "dark")
        self.find("#theme").click()
        self.assertTrue(is_dark())

    def test_falls_back_without_source_and_without_the_binary(self):
        self.open("no-source.html")
        self.assertFalse(self.find("#source-pane").is_displayed())
        self.assertIn("<b>loops.s was not at hand", self.find("#assembly-title").text)
        self.assertIn("inc", self.selected("assembly"))
        self.open("no-binary.html")
        self.assertRegex(self.column("where")[0], r"^0x[0-9a-f]+\.\.0x[0-9a-f]+$")
        self.assertIn("--binary", self.find("#assembly .empty").text)

    def test_keeps_the_command_lines_view_order_and_limit(self):
        self.open("chosen.html")
        self.assertEqual(self.column("where"), ["main+0x0", "spin+0x2"])


unittest.main()
