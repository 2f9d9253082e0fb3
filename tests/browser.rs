use crate::support::{Project, installed};

#[test]
fn the_report_works_in_a_browser_from_a_file() {
    let Some(browser) = installed(&["chromium", "google-chrome"]) else {
        return;
    };
    let project = Project::fixture("shop");
    project.append(
        "src/shipping.rs",
        "// </code><script>document.title = 'forged'</script>\n",
    );
    project.cov("--per-test --html=out").exits(0);
    // Gives what the steps return once the page is ready.
    let visit = |page: &str, steps: &str| {
        let script = format!(
            "<script>addEventListener('load', () => document.body.textContent = `[${{(() => {{ {steps} }})()}}]`)</script>"
        );
        project.append(page, &script);
        // Chromium refuses to start its sandbox as root.
        let sandbox = if project.run("id -u").stdout == "0\n" {
            "--no-sandbox"
        } else {
            ""
        };
        let flags = "--headless --disable-gpu --disable-background-networking --disable-component-update --user-data-dir=target/browser";
        project
            .run(&format!(
                "{browser} {sandbox} {flags} --dump-dom 'file://{}'",
                project.root.join(page).display()
            ))
            .exits(0)
    };
    let sort_and_filter =
        "const names = () => [...document.querySelectorAll('[data-path]')].map((row) => row.dataset.path);
        document.querySelectorAll('th')[1].click();
        const worst = names()[0];
        byId('filter').value = 'disc';
        byId('filter').oninput();
        return [worst, names()];";
    visit("out/index.html", sort_and_filter).says("[src/shipping.rs,src/discount.rs]");

    let page = project
        .files()
        .into_keys()
        .find(|path| path.starts_with("out/files/shipping"))
        .unwrap();
    let jump_and_ask = "for (const key of 'nn') dispatchEvent(new KeyboardEvent('keydown', { key }));
        document.querySelector('#L4 button').click();
        return [location.hash, document.querySelector('#L4 mark').textContent, document.querySelector('.tests').textContent, document.title];";
    visit(&page, jump_and_ask)
        .says("[#L6,0,shop::till a_small_order_pays_for_shipping,src/shipping.rs 60.00%]");
}
