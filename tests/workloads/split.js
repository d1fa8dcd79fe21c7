// Splits its work 3:1, and prints its PID.
function heavy(n) {
  let x = 1;
  for (let i = 0; i < 3 * n; i++) x = (x * 31 + i) % 1000003;
  return x;
}

function light(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
  return x;
}

function both(n) {
  return heavy(n) + light(n);
}

console.log(process.pid, process.title);
while (process.cpuUsage().user < 700000) both(50000);
