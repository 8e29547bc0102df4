// Package english words counts for the console and the pages.
package english

import "fmt"

// Noun returns the form of a regular noun that goes with n.
func Noun[N int | int64](n N, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}

// Count returns such as "1 file" and "2 files".
func Count[N int | int64](n N, singular string) string { return fmt.Sprint(n, " ", Noun(n, singular)) }
