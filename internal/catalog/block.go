package catalog

type block struct{}
