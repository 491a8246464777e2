//! The two baselines, each set up for one job: find the best documents for a query, on one thread.

use anyhow::Result;
use bm25::{Document, Language, SearchEngine, SearchEngineBuilder};
use tantivy::collector::TopDocs;
use tantivy::query::BooleanQuery;
use tantivy::schema::{Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{self, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer};
use tantivy::{DocAddress, IndexReader, IndexWriter, ReloadPolicy, Term, doc};

/// The `bm25` crate's engine, built as Codex builds it.
pub fn bm25(texts: &[String]) -> SearchEngine<usize> {
    let documents = texts.iter().enumerate().map(|(doc, text)| Document::new(doc, text));
    SearchEngineBuilder::<usize>::with_documents(Language::English, documents).build()
}

/// An index in memory, with frequencies but no positions, nothing stored, Codex's stop words and an English stemmer.
pub struct Tantivy {
    id: Field,
    text: Field,
    analyzer: TextAnalyzer,
    writer: IndexWriter,
    reader: IndexReader,
}

impl Tantivy {
    /// Enough for the largest corpus to be one segment.
    const MEMORY: usize = 1 << 30;

    pub fn build(texts: &[String]) -> Result<Tantivy> {
        let stop_words = stop_words::get(stop_words::LANGUAGE::English);
        let analyzer = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(StopWordFilter::remove(stop_words.iter().map(|word| word.to_string())))
            .filter(Stemmer::new(tokenizer::Language::English))
            .build();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("codex")
            .set_index_option(IndexRecordOption::WithFreqs);
        let mut schema = Schema::builder();
        let id = schema.add_u64_field("id", INDEXED);
        let text = schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let index = tantivy::Index::create_in_ram(schema.build());
        index.tokenizers().register("codex", analyzer.clone());

        let mut writer = index.writer_with_num_threads(1, Self::MEMORY)?;
        for (doc, content) in (0u64..).zip(texts) {
            writer.add_document(doc!(id => doc, text => content.as_str()))?;
        }
        writer.commit()?;
        let reader: IndexReader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        anyhow::ensure!(
            reader.searcher().segment_readers().len() == 1,
            "tantivy made several segments"
        );
        Ok(Tantivy { id, text, analyzer, writer, reader })
    }

    /// An OR of term queries, which tantivy answers with block-max WAND.
    pub fn top(&mut self, query: &str, limit: usize) -> Result<Vec<(f32, DocAddress)>> {
        let mut terms = Vec::new();
        self.analyzer
            .token_stream(query)
            .process(&mut |token| terms.push(Term::from_field_text(self.text, &token.text)));
        let best = TopDocs::with_limit(limit).order_by_score();
        Ok(self
            .reader
            .searcher()
            .search(&BooleanQuery::new_multiterms_query(terms), &best)?)
    }

    pub fn set(&mut self, doc: usize, content: &str) -> Result<()> {
        self.writer.delete_term(Term::from_field_u64(self.id, doc as u64));
        self.writer
            .add_document(doc!(self.id => doc as u64, self.text => content))?;
        self.writer.commit()?;
        Ok(self.reader.reload()?)
    }
}
