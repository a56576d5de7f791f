// Package demo is the accounting API that ledger talks to. It keeps sample books in memory.
package demo

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// Token is the only credential that the server takes.
const Token = "demo-token"

const maxBody = 8 << 20

// The statuses.
const (
	Draft   = "draft"
	Emitted = "emitted"
	Stamped = "stamped"
	Void    = "void"
	Open    = "open"
	Closed  = "closed"
)

// A Record is an invoice, a contact or a bill.
type Record struct {
	ID          int    `json:"id,omitzero"`
	Status      string `json:"status,omitzero"`
	Name        string `json:"name,omitzero"`
	Email       string `json:"email,omitzero"`
	Contact     int    `json:"contact,omitzero"`
	Cents       int    `json:"cents,omitzero"`
	Note        string `json:"note,omitzero"`
	Emailed     int    `json:"emailed,omitzero"`
	Attachments []int  `json:"attachments,omitzero"`
}

var errNotFound = errors.New("there is no such record")

type server struct {
	mux    http.ServeMux
	mu     sync.Mutex
	books  map[string][]*Record
	lastID int
}

// New returns the API, with two invoices, a contact and a bill.
func New() http.Handler {
	s := &server{lastID: 2, books: map[string][]*Record{
		"invoices": {{ID: 1, Status: Emitted, Contact: 1, Cents: 120000}, {ID: 2, Status: Draft, Contact: 1, Cents: 4550}},
		"contacts": {{ID: 1, Name: "Acme", Email: "billing@acme.example"}},
		"bills":    {{ID: 1, Status: Open, Contact: 1, Cents: 9900, Attachments: []int{1, 2}}},
	}}
	for book := range s.books {
		s.handle("GET /"+book, func(r *http.Request) (any, error) { return s.list(book, r), nil })
		s.change("GET", book, "", func(*http.Request, *Record) error { return nil })
	}
	for _, book := range []string{"invoices", "contacts"} {
		s.handle("POST /"+book, func(r *http.Request) (any, error) {
			record := &Record{}
			if err := json.NewDecoder(r.Body).Decode(record); err != nil {
				return nil, err
			}
			return record, s.add(book, record)
		})
		s.change("PATCH", book, "", update)
		s.change("DELETE", book, "", func(_ *http.Request, record *Record) error {
			if err := expect(record, "", Draft); err != nil {
				return err
			}
			s.books[book] = slices.DeleteFunc(s.books[book], func(other *Record) bool { return other == record })
			return nil
		})
	}
	s.handle("POST /invoices/import", s.importInvoices)
	s.mux.HandleFunc("GET /invoices.csv", s.export)
	s.change("POST", "invoices", "/emit", become(Emitted, Draft))
	s.change("POST", "invoices", "/stamp", become(Stamped, Draft, Emitted))
	s.change("POST", "invoices", "/void", become(Void, Emitted, Stamped))
	s.change("POST", "invoices", "/email", func(_ *http.Request, invoice *Record) error {
		invoice.Emailed++
		return nil
	})
	s.change("POST", "bills", "/close", become(Closed, Open))
	s.change("DELETE", "bills", "/attachments/{attachment}", deleteAttachment)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Token {
		http.Error(w, "the token is wrong", http.StatusUnauthorized)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mux.ServeHTTP(w, r)
}

func (s *server) handle(pattern string, answer func(*http.Request) (any, error)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		switch reply, err := answer(r); {
		case errors.Is(err, errNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // only a client that has left makes it fail
		}
	})
}

// change routes a request for one record, and replies with that record.
func (s *server) change(method, book, suffix string, apply func(*http.Request, *Record) error) {
	s.handle(method+" /"+book+"/{id}"+suffix, func(r *http.Request) (any, error) {
		for _, record := range s.books[book] {
			if strconv.Itoa(record.ID) == r.PathValue("id") {
				return record, apply(r, record)
			}
		}
		return nil, errNotFound
	})
}

func (s *server) list(book string, r *http.Request) []*Record {
	found := []*Record{}
	limit, err := strconv.Atoi(r.FormValue("limit"))
	for _, record := range s.books[book] {
		if cmp.Or(r.FormValue("status"), record.Status) == record.Status && (err != nil || len(found) < limit) {
			found = append(found, record)
		}
	}
	return found
}

// add takes all of records, or none.
func (s *server) add(book string, records ...*Record) error {
	for _, record := range records {
		switch {
		case book == "contacts" && record.Name == "":
			return errors.New("a contact needs a name")
		case book == "invoices" && (record == nil || record.Contact <= 0 || record.Cents <= 0):
			return errors.New("an invoice needs a contact and a total")
		case book == "invoices" && !slices.Contains([]string{Draft, Emitted, Stamped}, record.Status):
			return errors.New("a new invoice is draft, emitted or stamped")
		}
	}
	for _, record := range records {
		s.lastID++
		record.ID = s.lastID
	}
	s.books[book] = append(s.books[book], records...)
	return nil
}

func (s *server) importInvoices(r *http.Request) (any, error) {
	var invoices []*Record
	if err := json.NewDecoder(r.Body).Decode(&invoices); err != nil {
		return nil, err
	}
	return invoices, s.add("invoices", invoices...)
}

func (s *server) export(w http.ResponseWriter, _ *http.Request) {
	rows := [][]string{{"id", "status", "contact", "cents", "note"}}
	for _, in := range s.books["invoices"] {
		rows = append(rows, []string{strconv.Itoa(in.ID), in.Status, strconv.Itoa(in.Contact), strconv.Itoa(in.Cents), in.Note})
	}
	w.Header().Set("Content-Type", "text/csv")
	_ = csv.NewWriter(w).WriteAll(rows) // only a client that has left makes it fail
}

func update(r *http.Request, record *Record) error {
	var given Record
	if err := cmp.Or(expect(record, "", Draft), json.NewDecoder(r.Body).Decode(&given)); err != nil {
		return err
	}
	record.Name, record.Email = cmp.Or(given.Name, record.Name), cmp.Or(given.Email, record.Email)
	record.Contact, record.Cents, record.Note = cmp.Or(given.Contact, record.Contact), cmp.Or(given.Cents, record.Cents), cmp.Or(given.Note, record.Note)
	return nil
}

func expect(record *Record, statuses ...string) error {
	if !slices.Contains(statuses, record.Status) {
		return fmt.Errorf("its status is %s", record.Status)
	}
	return nil
}

func become(status string, from ...string) func(*http.Request, *Record) error {
	return func(_ *http.Request, record *Record) error {
		err := expect(record, from...)
		if err == nil {
			record.Status = status
		}
		return err
	}
}

func deleteAttachment(r *http.Request, bill *Record) error {
	id, _ := strconv.Atoi(r.PathValue("attachment"))
	i := slices.Index(bill.Attachments, id)
	if i < 0 {
		return errNotFound
	}
	bill.Attachments = slices.Delete(bill.Attachments, i, i+1)
	return nil
}
