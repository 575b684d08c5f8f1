const homes = JSON.parse(document.getElementById("homes").textContent);
const plain = text => ` ${text.toLowerCase().replaceAll(",", " ")} `;
const names = homes.map(home => plain(home[0]));
const sum = number => Number(number.toPrecision(3)).toLocaleString("en");
document.getElementById("search").addEventListener("input", event => {
  const words = plain(event.target.value).split(" ").filter(Boolean);
  const having = (before, after) =>
    homes.filter((_, n) => words.every(word => names[n].includes(before + word + after)));
  const whole = words.length ? having(" ", " ") : [];
  const found = whole.length || !words.length ? whole : having("", "");
  document.getElementById("matches").textContent = words.length ? `Homes found: ${found.length}` : "";
  const body = document.getElementById("found");
  body.replaceChildren();
  for (const [name, sold, price, value, lower, upper] of found.slice(0, 10)) {
    const row = body.insertRow();
    const worth = `${sum(value)} (${sum(lower)} to ${sum(upper)})`;
    for (const text of [name, `${price.toLocaleString("en")} on ${sold}`, worth])
      row.insertCell().textContent = text;
  }
});
