package files

import (
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

func consistsOf(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

// isAccountName follows shadow's lib/chkname.c, but for the length, which differs between builds.
func isAccountName(name string) bool {
	stem := strings.TrimSuffix(name, "$")
	return consistsOf(stem, letters+digits+"_.-") && !strings.HasPrefix(name, "-") &&
		!consistsOf(name, digits) && stem != "" && name != "." && name != ".."
}

func (r *root) refuseName(name string, at merged.Place) {
	r.report(rule.AccountInvalid, at, "%q cannot be the name of an account, so Ignition would stop; "+
		"use letters, digits, _, . and -, and start with a letter", name)
}

func (r *root) checkUserFields(u *user) {
	if u.isNew && !isAccountName(u.Name) {
		r.refuseName(u.Name, r.At("name", u.entryName()))
		return
	}
	r.checkField(u.entryName(), "gecos", u.Gecos)
	r.checkPathField(u.entryName(), "home_dir", u.HomeDir)
	// A shell that starts with * is a login into another root.
	if !strings.HasPrefix(valueOf(u.Shell), "*") {
		r.checkPathField(u.entryName(), "shell", u.Shell)
	}
	hash := valueOf(u.PasswordHash)
	if r.checkField(u.entryName(), "password_hash", u.PasswordHash) && !isLock(hash) && !isPasswordHash(hash) {
		r.report(rule.PasswordNotHash, r.At("password_hash", u.entryName()),
			"this is not a whole password hash, so no password would log %s in; "+
				`make one with mkpasswd --method=yescrypt, or write "*" for no password`, u.Name)
	}
}

// checkField reports whether a value fits into a line of /etc/passwd or its like. The value may be a secret.
func (r *root) checkField(entryName, key string, value *string) bool {
	switch text := valueOf(value); {
	case strings.Contains(text, "\n"):
		r.report(rule.AccountInvalid, r.At(key, entryName),
			"%s holds a line break, so Ignition would stop; write it on one line, in quotes", key)
	case strings.Contains(text, ":"):
		r.report(rule.AccountInvalid, r.At(key, entryName),
			"%s holds a colon, which parts the fields of an account, so Ignition would stop; remove it", key)
	default:
		return true
	}
	return false
}

func (r *root) checkPathField(entryName, key string, value *string) {
	if text := valueOf(value); r.checkField(entryName, key, value) && text != "" && text[0] != '/' {
		r.report(rule.AccountInvalid, r.At(key, entryName),
			"%q is not an absolute path, so Ignition would stop; give the whole path", text)
	}
}

// isLock reports whether a password_hash is meant to match no password. Ignition writes * for an empty one.
func isLock(hash string) bool { return hash == "" || hash[0] == '*' || hash[0] == '!' }

// isPasswordHash knows the forms of crypt(5).
func isPasswordHash(hash string) bool {
	const alphabet = "./" + digits + letters
	if !strings.HasPrefix(hash, "$") {
		// DES fills 13 characters but for the last two bits, and BSDI's extension of it fills 20.
		isDES := len(hash) == 13 && consistsOf(hash[12:], ".26AEIMQUYcgkosw")
		isBSDI := len(hash) == 20 && hash[0] == '_'
		return (isDES || isBSDI) && consistsOf(hash[1:], alphabet)
	}
	method, _, _ := strings.Cut(hash[1:], "$")
	digest := hash[strings.LastIndexByte(hash, '$')+1:]
	if strings.Count(hash, "$") < 3 || !consistsOf(digest, alphabet) {
		return false
	}
	switch method {
	case "1":
		return len(digest) == 22
	case "5", "7", "y", "gy":
		return len(digest) == 43
	case "2a", "2b", "2x", "2y":
		return len(digest) == 53
	case "6":
		return len(digest) == 86
	}
	return true
}
