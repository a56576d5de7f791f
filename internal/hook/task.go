package hook

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/host"
)

// TaskSocket is where a task's supervisor answers its agent's hook. An abstract
// name belongs to the sandbox's network namespace, and leaves no file.
const TaskSocket = "@linde/hook"

const (
	noObjection = "ok" // so that a connection that breaks is a block
	maxCalls    = 8    // at once; each may hold host.MaxPayload
	callTimeout = 30 * time.Second
)

// ServeTask answers hooks until the listener is closed. decide must not ask.
func ServeTask(ctx context.Context, listener net.Listener, h *host.Host, decide host.Decider) {
	slots := make(chan struct{}, maxCalls)
	for {
		slots <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { conn.Close(); <-slots }()
			_ = conn.SetDeadline(time.Now().Add(callTimeout))
			if reply := h.Serve(ctx, conn, decide); reply.Err != nil {
				display.Error(conn, reply.Err)
			} else {
				_, _ = io.WriteString(conn, noObjection) // without it, the hook blocks
			}
		}()
	}
}

// Forward is the hook inside a task. It returns the exit status, with any reason already on stderr.
func Forward(payload io.Reader, stderr io.Writer) (int, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: TaskSocket})
	if err != nil {
		return host.ExitBlock, action.WithHint(errors.New("blocked: no supervisor answers"), "--task is for an agent that `linde run` started")
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(callTimeout))
	_, _ = io.Copy(conn, payload) // the supervisor stops reading one that is too large, and says so
	_ = conn.CloseWrite()
	answer, _ := io.ReadAll(conn)
	switch text := string(answer); {
	case text == noObjection:
		return 0, nil
	case strings.TrimSpace(text) == "":
		return host.ExitBlock, errors.New("blocked: the supervisor gave no answer")
	default:
		_, err = io.WriteString(stderr, text)
		return host.ExitBlock, err
	}
}
