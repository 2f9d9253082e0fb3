//! The HTML report, opened from a file in a real browser.

use crate::support::{Project, Ran, installed};

const BROWSERS: [&str; 2] = ["chromium", "google-chrome"];

const BROWSER_FLAGS: &str = "--headless --disable-gpu --disable-background-networking \
                             --disable-component-update --user-data-dir=target/browser";

/// Returns the shop with its report in `out`. One source holds a script, which must never run.
fn reported_shop() -> Project {
    let project = Project::fixture("shop");
    project.append(
        "src/shipping.rs",
        "// </code><script>document.title = 'forged'</script>\n",
    );
    project.cov("--per-test --html=out").exits(0);
    project
}

/// Runs the JavaScript `steps` once a page has loaded. The browser prints what they return in square brackets.
fn visit(project: &Project, browser: &str, page: &str, steps: &str) -> Ran {
    let script = format!(
        "<script>
        const steps = () => {{ {steps} }};
        addEventListener('load', () => document.body.textContent = `[${{steps()}}]`);
        </script>"
    );
    project.append(page, &script);
    // Chromium refuses to start its sandbox as root.
    let is_root = project.run("id -u").stdout == "0\n";
    let sandbox = if is_root { "--no-sandbox" } else { "" };
    let url = format!("file://{}", project.root.join(page).display());
    project
        .run(&format!(
            "{browser} {sandbox} {BROWSER_FLAGS} --dump-dom '{url}'"
        ))
        .exits(0)
}

#[test]
fn the_index_sorts_and_filters_its_files() {
    let Some(browser) = installed(&BROWSERS) else {
        return;
    };
    let steps = "
        const names = () => [...document.querySelectorAll('[data-path]')].map((row) => row.dataset.path);
        document.querySelectorAll('th')[1].click();
        const worst = names()[0];
        byId('filter').value = 'disc';
        byId('filter').oninput();
        return [worst, names()];";
    visit(&reported_shop(), browser, "out/index.html", steps)
        .says("[src/shipping.rs,src/discount.rs]");
}

#[test]
fn the_page_of_a_file_jumps_to_uncovered_code_and_names_the_tests_of_a_line() {
    let Some(browser) = installed(&BROWSERS) else {
        return;
    };
    let project = reported_shop();
    let page = project
        .files()
        .into_keys()
        .find(|path| path.starts_with("out/files/shipping"))
        .unwrap();
    let steps = "
        for (const key of 'nn') dispatchEvent(new KeyboardEvent('keydown', { key }));
        document.querySelector('#L4 button').click();
        const text = (selector) => document.querySelector(selector).textContent;
        return [location.hash, text('#L4 mark'), text('.tests'), document.title];";
    visit(&project, browser, &page, steps)
        .says("[#L6,0,shop::till a_small_order_pays_for_shipping,src/shipping.rs 60.00%]");
}
