// Package artifact lists what a cluster's nodes download, and fetches it into a
// cache that is laid out as a mirror.
//
// [For], [Images] and [OSFiles] use no network. A [Fetcher] verifies each file
// against its publisher's word, and pins its digest in the cluster's lock.
package artifact
