package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"linde.example/linde/cobraguard"
	"linde.example/linde/examples/ledger/demo"
)

// send makes one request, with body as JSON unless it is nil, and prints the reply.
func send(cmd *cobra.Command, method, path string, body any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	server := cmp.Or(os.Getenv("LEDGER_URL"), "http://"+demoAddress)
	request, err := http.NewRequestWithContext(cmd.Context(), method, server+path, &payload)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+cmp.Or(os.Getenv("LEDGER_TOKEN"), demo.Token))
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if company, _ := cmd.Flags().GetString("company"); company != "" {
		request.Header.Set("Company", company)
	}
	client := http.Client{Transport: cobraguard.Transport(nil), Timeout: time.Minute}
	response, err := client.Do(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("no server answers at %s; start `ledger demo`, or set LEDGER_URL", server)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(reason))
	}
	_, err = io.Copy(cmd.OutOrStdout(), response.Body)
	return err
}
