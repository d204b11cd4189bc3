package testenv

import (
	"os/exec"
	"strings"
	"testing"
)

// DuckDB runs a query among files, and returns a line for each row, with "|"
// between the values.
func DuckDB(t testing.TB, files map[string]string, query string) []string {
	t.Helper()
	user := NewUser(t)
	for name, content := range files {
		user.Write(name, content)
	}
	cmd := exec.Command(Program(t, "duckdb", "duckdb"), "-list", "-noheader", "-nullvalue", "NULL", "-c", "SET autoinstall_known_extensions = false; "+query)
	cmd.Dir, cmd.Env = user.Dir, user.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v\n%s", err, output)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}
