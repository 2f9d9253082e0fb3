
// The page of one test, which lists the files that it ran.

function fillTestPage(heading) {
  const { files, tests } = JSON.parse(heading.dataset.all);
  const name = view.get("test");
  const test = tests.find(([other]) => other === name);
  const reaches = (test?.[1] ?? []).map(([file, lines, ownLines]) => ({ file: files[file], lines, ownLines }));
  reaches.sort((a, b) => b.lines - a.lines);

  let total = 0;
  for (const { file, lines, ownLines } of reaches) {
    const [path, page] = file;
    const link = create("a", { href: `files/${page}` }, path);
    const row = create("tr", {}, create("td", {}, link), countCell(lines), countCell(ownLines));
    row.dataset.text = path;
    byId("rows").tBodies[0].append(row);
    total += lines;
  }
  heading.textContent = document.title = name;
  byId("summary").textContent = test
    ? `It ran ${counted(total, "line")} in ${counted(reaches.length, "file")}.`
    : "This run has no test of that name.";
}

function countCell(count) {
  const cell = create("td", { className: count === 0 ? "dim" : "" }, count);
  cell.dataset.value = count;
  return cell;
}
