
// These two come before the page is drawn, so that it does not flash.
document.documentElement.classList.add("scripted");
loadTheme();

addEventListener("DOMContentLoaded", () => {
  setUpTheme();
  setUpKeys();
  if (byId("test")) fillTestPage(byId("test"));
  if (byId("rows")) new Table(byId("rows"));
  if (byId("source")) new SourcePage(byId("source"));
});
