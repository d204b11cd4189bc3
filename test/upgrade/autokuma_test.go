package upgrade

import (
	"maps"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

func renderMonitors(user *testenv.User, probes string) files {
	user.Write("services.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {ports: [{port: 80}]}}")
	user.Write("product/probes/web.yaml", "probes: ["+probes+"]")
	user.Run(0, "probes", "render", "--dir", "product", "--from", "services.yaml", "--api-server=false", "--format", "autokuma", "--output", "monitors")
	return user.Files("monitors")
}

func TestAutoKumasList(t *testing.T) {
	const health, port = "{id: health, type: http},", "{id: port, type: tcp},"
	write := func(c testenv.Checks) files { return renderMonitors(testenv.NewUser(c), health+port) }
	eachFixture(t, "autokuma", write, func(c testenv.Checks, fixture files) {
		user, theirs := testenv.NewUser(c), files{"by-hand.json": "{}\n"}
		maps.Copy(fixture, theirs)
		writeAll(user, "monitors", fixture)
		c.Equal("with nothing changed", renderMonitors(user, health+port), fixture)

		// The list alone says that the monitor of the port is kollect's to remove.
		user, want := testenv.NewUser(c), renderMonitors(testenv.NewUser(c), health)
		maps.Copy(want, theirs)
		writeAll(user, "monitors", fixture)
		c.Equal("with a probe less", renderMonitors(user, health), want)
	})
}
