//! Finding the newest memories of each sort, without a scan of all the others.

use rutter_core::recall::Metadata;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, TERMINATED};

use super::{Address, Index, Segment, after_all_with, schema};
use crate::error::Result;

impl Index {
    /// Like [`Self::active`], but among memories whose metadata differs only in the time, those
    /// after the newest `count` may be left out. So this has the best `count` by any order in
    /// which, all else being equal, the newer memory comes first.
    pub fn newest_of_each_sort(
        &self,
        count: usize,
    ) -> Result<impl Iterator<Item = (Address, Metadata)>> {
        let mut addresses = Vec::new();
        for (segment, content) in self.segments.iter().enumerate() {
            let docs = content.newest_of_each_sort(count)?;
            addresses.extend(docs.into_iter().map(|doc| Address { segment, doc }));
        }
        addresses.sort();
        Ok(addresses.into_iter().filter_map(|at| Some((at, self.metadata(at)?))))
    }
}

impl Segment {
    fn newest_of_each_sort(&self, count: usize) -> tantivy::Result<Vec<DocId>> {
        let inverted_index = self.reader.inverted_index(schema::KEY)?;
        let mut found = Vec::new();
        let mut start = schema::AGE_PREFIX.as_bytes().to_vec();
        loop {
            let mut keys = inverted_index.terms().range().ge(&start).into_stream()?;
            if !keys.advance() || !keys.key().starts_with(schema::AGE_PREFIX.as_bytes()) {
                return Ok(found);
            }
            let sort = keys.key().split_inclusive(|&byte| byte == b' ').next().unwrap_or_default();
            let sort = sort.to_vec();
            let enough = found.len() + count;
            while found.len() < enough && keys.key().starts_with(&sort) {
                let mut docs = inverted_index
                    .read_postings_from_terminfo(keys.value(), IndexRecordOption::Basic)?;
                while found.len() < enough && docs.doc() != TERMINATED {
                    if self.is_current(docs.doc()) {
                        found.push(docs.doc());
                    }
                    docs.advance();
                }
                if !keys.advance() {
                    break;
                }
            }
            start = after_all_with(&sort);
        }
    }
}
