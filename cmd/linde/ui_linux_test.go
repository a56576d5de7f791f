package main

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/testkit"
)

func TestUIIsOutOfEverySandboxsReach(t *testing.T) {
	inNetwork(t, "curl", func(m *testkit.Machine, _ *testkit.Network) {
		routes := []struct{ grant, host string }{
			{"localhost:7717", "localhost"}, {"localhost:*", "[::ffff:127.0.0.1]"},
			{"127.0.0.1:7717", "127.0.0.1"}, {"0.0.0.0:7717", "0.0.0.0"}, {"127.0.0.1:*", "127.0.0.1"},
		}
		fetch := func(grant, host string) testkit.Result {
			m.SetPolicy("[network]\nprivate = ['" + grant + "']\n")
			return m.Inside("curl -sS http://" + host + ":7717/")
		}

		listener, err := net.Listen("tcp", "127.0.0.1:7717")
		testkit.Must(t, err)
		control := &http.Server{Handler: &witness{name: "another server"}}
		go control.Serve(listener) //nolint:errcheck // it ends with Close
		for _, route := range routes {
			testkit.Contains(t, m.OK(fetch(route.grant, route.host)), "another server")
		}
		testkit.Contains(t, m.Linde("ui", "--port", "7717").Stderr, "address already in use", "--port")
		control.Close()

		// Another operator's page, of which this one's state folder knows nothing.
		page := testkit.NewMachine(t).StartPage("--port", "7717")
		testkit.Contains(t, page.Call("GET", "/"), "<title>linde")
		for _, route := range routes {
			r := fetch(route.grant, route.host)
			if r.Status == 0 || r.Stdout != "" {
				t.Errorf("%v: %+v", route, r)
			}
			testkit.Contains(t, r.Stderr, "no task reaches `linde ui`")
		}
		testkit.Contains(t, m.OK(m.Linde("log", "--task", "last")), "blocked", "no task reaches")
	})
}

func TestUIApprovesAHeldConnection(t *testing.T) {
	inNetwork(t, "curl", func(m *testkit.Machine, n *testkit.Network) {
		m.Trust(n.Web("api.example", &witness{name: "the api"}))
		m.SetPolicy("[network]\nallow = []\notherwise = \"ask\"\n")
		page := m.StartPage()
		live := page.Open("GET", "/api/live")
		defer live.Close()
		ended := make(chan testkit.Result, 1)
		go func() {
			ended <- m.Inside("curl -sS https://api.example/")
			live.Close()
		}()
		var state struct{ Pending []approval.Request }
		for states := json.NewDecoder(live); len(state.Pending) == 0; {
			if states.Decode(&state) != nil {
				t.Fatalf("the task did not wait: %+v", <-ended)
			}
		}
		page.Call("POST", "/api/requests/"+state.Pending[0].ID+"/approve/once")
		testkit.Contains(t, m.OK(<-ended), "the api")
		testkit.Eventually(t, "the page lists the task", func() bool {
			return strings.Contains(page.Call("GET", "/api/tasks?q=api.example"), state.Pending[0].Task)
		})
	})
}
