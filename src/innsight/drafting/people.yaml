# Words by which a value is told to be a name, or plainly none: in lower case and without accents.
# Countries, languages, currencies, months and weekdays come from Babel.

# Common given names and surnames. None is also an everyday word of a hotel's system.
names: |
  aaron abdul abdullah abigail adam adrian adriana afonso agnes agnieszka ahmad ahmed aisha akira
  alan albert alberto alejandra alejandro alessandra alessandro alessia alex alexander alexandra
  alexandre alexei alfonso alfredo ali alice alicia alison alvaro amanda amelia amelie amir amit amy
  ana anastasia anders andre andrea andreas andrei andres andrew andy angela angelo anil anita anja
  ann anna anne annette annie annika anouk anthony antoine anton antonia antonio arjun arthur ashley
  astrid ayse barbara bart beatrice beatriz becky ben benjamin bernard bernd beth betty bianca
  birgit bjorn bob bram brenda brian brigitte bruno camila camille carl carla carlo carlos carmen
  carol carolina caroline catarina catherine cecilia celine charles charlie charlotte chiara chloe
  chris christian christina christine christoph christophe christopher cindy claire clara claude
  claudia claudio colin craig cristina daan dan daniel daniela danielle dave david davide deborah
  deepak denis denise dennis diana diane diego dieter dimitri diogo dirk dmitri dolores dominique
  donald donna dorothy duarte dylan eduardo edward elena elisa elisabeth elizabeth ella ellen emilia
  emilie emily emma enrique eric erica erik erika erin esther ethan eva fabio fatima fatma federica
  federico felipe felix femke fernanda fernando filipa filipe fiona florian francesca francesco
  francisca francisco franco francois francoise frank franz fred frederic gabriel gabriela gabriele
  gareth gary geoff george gerard gerhard gianni giorgio giovanna giovanni giulia giuseppe goncalo
  gonzalo grace graham greg gregory greta guilherme guillaume gunter gustavo hamza hana hanna hannah
  hans harry hassan heather heidi heike heinz helen helena helene helga helmut henk henri henrik
  henrique henry hiroshi holly hugo hussein ian ibrahim ignacio igor ines ingrid irene irina isabel
  isabella isabelle ivan ivana jack jacob jacqueline jacques jaime jake james jamie jan jana jane
  janet jason javier jean jeff jeffrey jennifer jenny jens jeremy jeroen jessica jesus jill jim joan
  joana joanna joanne joao joaquim joaquin joe johan johann johanna johannes john jon jonas jonathan
  joost jorg jorge jose josef joseph josh joshua juan judith judy julia julian juliana julie julien
  julio jurgen justin karen karim karin karl katarzyna kate katharina katherine kathleen kathy katie
  katja katrin keith kelly ken kenji kenneth kerstin kevin khalid kim klaus krzysztof kurt kyle lara
  larry lars laura lauren laurent lea lena leo leon leonardo leonor liam linda lisa liz lorenzo
  lotte louis louise luc luca lucas lucia lucie lucy luigi luis luisa lukas luke maarten madalena
  magdalena manfred manon manuel manuela marc marcel marcelo marcia marco marcos marcus marek
  margaret margarida maria mariana marianne marie marieke mario marion marisa mark markus marta
  martha martin martina mary mateo mathieu matilde matt matteo matthew matthias megan mehmet mei
  melanie melissa mia michael michaela michel michele michelle miguel mike mikko miriam mohamed
  mohammad mohammed monica monika monique muhammad mustafa nadia nadine nancy natalia natalie
  natasha nathalie nathan neha neil nicholas nick nicola nicolas nicole niels nigel nikolai nikos
  nina noah nora nuno nuria olga oliver olivia olivier omar oscar pablo pamela paola paolo pascal
  patricia patrick paul paula pauline paulo pavel pedro pete peter petra phil philip philipp
  philippe pierre pieter pietro pilar piotr pooja priya rachel rafael rahul raj rajesh ralf ramon
  raquel raul ravi raymond rebecca renata renate rene ricardo riccardo richard rick rita rob robert
  roberta roberto robin rodrigo roger rolf ronald rose ruben rui ruth ryan sabine sabrina sally
  salvatore sam samantha samuel sandra sanjay sanne sara sarah scott sean sebastian sebastien sergei
  sergey sergio sharon silvia simon simona simone sofia sonia sonja sophia sophie stefan stefanie
  stefano steffen stephan stephane stephanie stephen steve steven stuart sue sunil susan susana
  susanne sven svetlana sylvie takashi tania tanja tatiana teresa thierry thijs thomas tiago tim
  timothy tina tobias todd tom tomas tomasz tony tracy tyler ursula uwe valentina valerie vanessa
  vasco vera veronica veronique victor vikram vincent vincenzo vitor vladimir walter wei wendy
  werner will willem william wim wolfgang wouter xavier yasmin youssef yuki yusuf yves yvonne zoe
  adams alexopoulos allen almeida alonso alvarez alves andersen anderson andersson bailey baker
  bakker barbosa barnes bauer becker bennett bertrand bianchi boer bos braun brooks brown campbell
  cardoso carter carvalho castro chan chang chavez chen choi clark clarke coelho collins colombo
  conti cooper correia cox davies davis dekker demir dias diaz dijk doe dominguez dubois dumont
  dupont durand edwards eriksson esposito evans fernandes fernandez ferrari ferreira fischer fisher
  flores fontaine foster fournier garcia garnier girard gomes gomez goncalves gonzalez gupta
  gutierrez hansen harris harrison hartmann henderson hernandez hoffmann horvath howard huang huber
  hughes ito ivanov ivanova jackson jansen janssen jenkins jensen jimenez johansson johnson jones
  jong kaya keller kennedy khan klein kobayashi koch korhonen kovacs kowalska kowalski kramer krause
  kruger kumar lambert larsen larsson lee lefebvre lehmann leroy lewis li lim lin liu lopes lopez
  maier mancini marques martinez martins mayer meijer mendes mendoza mercier meyer miller mitchell
  monteiro moore morales moreau moreira morel moreno moretti morgan morris mueller mulder muller
  munoz murphy murray musterfrau mustermann nagy nakamura navarro nelson neumann nguyen nielsen
  nilsson novak nowak nunes obrien oconnor okafor oliveira olsen ortiz papadopoulos parker patel
  pedersen pereira perez peters peterson petrov phillips pinto popov powell ramirez ramos reyes
  ribeiro ricci richardson richter rivera roberts robinson rocha rodrigues rodriguez rogers romano
  romero ross rossi rousseau roux ruiz russell russo sanchez sanders santos sato schafer schmid
  schmidt schmitt schmitz schneider schroder schulz schulze shah sharma silva singh smit smith
  soares sousa souza stewart sullivan suzuki takahashi tan tanaka taylor teixeira thompson torres
  tran turner vazquez vieira virtanen visser vries wagner walker walsh wang watanabe watson weber
  williams wilson wong wright wu yamamoto yang yilmaz zhang zhao zhou zimmermann

# What stands before a person's name.
titles: |
  dhr dott dr familia familie famille frau herr madam madame mevr miss mlle mme monsieur mr mrs ms
  mx prof senhor senhora senor senora signor signora sir sra srta

# Words of firms, rooms and places, as in "Sunny Tours" or "San Jose".
owners: |
  ag agence agencia agency agentur agenzia airlines airways associates bank bv com consulting corp
  corporation cruises dmc foundation gmbh holding holdings holiday holidays inc industries institute
  insurance kg lda limited llc llp logistics ltd ltda nv partners plc reiseburo reisen reizen sarl
  sas solutions sons spa srl systems technologies tour touring tourism tourisme tourist touristik
  tours travel travels trip trips turismo university urlaub vacaciones vacances vacanze vacation
  vacations vakanties viagens viaggi viajes voyage voyages
  albergo apartments casa chateau haus hostal hostel hoteis hotel hoteles hotels inn lodge maison
  motel palace palacio palazzo pension pousada quinta residence resort resorts schloss suite suites
  villa villas
  fort ilha isla island islands lake mount port puerto saint sainte san sankt santa santo sao

# Firms and places that read like people's names. A hyphen stands for a space.
known: |
  adelaide carlson-wagonlit chad florence georgia jordan north-carolina orlando santiago
  south-carolina sydney thomas-cook victoria virginia

# Words of categories: of rooms, rates, meals, channels, payments and statuses, then brands and
# places.
ordinary: |
  about above academic access accessible accommodation account accounts acquaintance active add
  additional adjoining admin adult adults advance advanced affiliate afternoon agent agents air
  airline airport all allocation allotment allowed alone amenity amount and android annex
  anniversary annual another any apartment app applicable approved area arrangement arrival arrivals
  arrive arrived assigned association attendee attic auto automatic autumn available average
  aviation awaiting award baby back bad balance balcony band banquet bar barter base basic bath
  bathroom bay beach bed bedroom beds before best big bike bill billing bird birthday black blank
  block blocked blue board boat bonus book booked booker booking bookings both boutique boy brand
  breakfast bridal bronze browser brunch budget buffet building bungalow bunk bus business but buy
  by cabin cable call calls camp campaign camping cancel canceled cancellable cancellation
  cancellations cancelled capsule car card carrier cash casual category center central centre chain
  chalet chalets change changed channel charge charged charter chat cheap check checked checkin
  checkout cheque child children choice christmas circle city class classic clean client closed club
  coach coast code collect comfort commercial commission comp compact companion company
  complementary complete completed complimentary concert conference confirmation confirmed congress
  connect connecting consortia consortium continental contract contracted corner corporate cosy cot
  cottage country couple couples court courtyard cozy credit crew cruise culture current custom
  customer daily daughter day days deal deals debit declined default definite delegate deluxe denied
  departed departure deposit desk desktop diamond did digital dinner direct dirty disabled discount
  discounted display distribution divorced domestic done dorm dormitory double down drive due duplex
  duration early east easter eastern eco economy education electronic elite email employee empty
  engine english enquiry entertainment entire error essential evening event events excellent
  excluded exclusive executive exhibition existing expected experience expired express extended
  extension external extra failed failure fair false families family fax fee female festival few
  film final first fit fixed flat flex flexible flight floor for foreign free frequent friend
  friends from front full fully fun game garage garden general getaway gift girl glamping global
  gold golf good government grand green gross ground group groups guarantee guaranteed guest
  guesthouse guests half handicap harbor harbour has health heritage high hill hold home homestay
  honeymoon hot hour hours house husband hybrid inactive inbound incentive included inclusive
  incoming incomplete independent individual individuals industry inland inquiry inside
  interconnecting internal international internet invoice junior keep kids king kitchen lagoon lanai
  landing large last late later lead left legacy leisure less level lifestyle line link list living
  lobby local location loft long lost lounge low lower loyal loyalty lunch luxury mail main
  maisonette male manager manual marina market marketing married master maybe meal meals media
  medical medium meeting meetings member members membership merchant meta metasearch mezzanine mice
  mid middle midweek military mini minute missing mixed mobile mode moderate modified month monthly
  months more morning mother motor mountain multi multiple national nature near negative negotiated
  net network neutral never new newsletter next night nights nomad non none nonrefundable normal
  north northern not now occupancy ocean off offer offers office official offline old once one
  online only opaque open operator operators option optional organic other others out outlet outside
  over overseas own owner package packages page paid panorama panoramic parent park parking part
  partial partially partner party pass patio pay payment peak penalty pending penthouse people per
  percent person pet pets phone plan platform platinum plaza plus point points policy pool poor
  portal positive post preferred premier premium prepaid prepay prepayment presidential prestige
  previous price primary prime priority private pro product professional promo promotion promotional
  property provisional public purchase quad quadruple qualified quarter queen quiet rack rail rate
  rates rebate rebooked reception recreation red reduced referral referred refund refundable
  refunded region regional regular rejected relative relax rental repeat repeated request requested
  required reseller reservation reservations reserved residential restaurant restricted retail
  retreat return returning reward rewards river road romantic roof room roomonly rooms royal run
  rural sale sales same save saver school sea search season seasonal seaview second secondary sector
  segment selected self semi seminar senior series service serviced services shared short shoulder
  show shower side signature silver simple simulated single site size ski skyline small smart
  smoking social sofa soft solo son source south southern special sport sports spouse spring staff
  standard star stars start started state status stay staycation stayed stays street strict student
  studio success summer sun sunrise sunset super superior supreme system tablet tariff tax team
  telephone tent tentative terms terrace test than the theme third three tier time top total
  touristic tower town trade traditional train transfer transient transit traveler traveller triple
  true twin two type unassigned undefined unit unknown unmarried unpaid unspecified upgrade upper
  upsell urban use user valid valley value vegan vegetarian veranda very via view village vip
  virtual visit visiting visitor void voucher wait waiting waitlist walk walked walkin wallet water
  waterfront web website wedding week weekday weekend weekly weeks wellness west western white
  wholesale wholesaler widowed wife wine wing winter wire with without work workation world year
  years yellow yes young youth zero zone
  abgereist andere angereist anzahlung aufenthalt balkon bestatigt buchung direkt doppel
  doppelzimmer dreibettzimmer einzel einzelzimmer erwachsene familienzimmer firma firmen firmenkunde
  freizeit fruhbucher fruhstuck garten gast gebucht geschaftlich geschaftsreise gruppe gruppen
  halbpension herbst inklusive kein keine kinder komfort kreditkarte kunde meerblick mit nein nicht
  nur offen ohne pauschale privat rechnung rezeption seeblick sommer sonstige stammgast stornierbar
  storniert tagung tarif telefon ubernachtung uberweisung unbekannt und veranstalter verpflegung
  vollpension vorkasse webseite zimmer
  alojado alojamiento alta baja cama cancelada cancelado cliente completa con confirmada confirmado
  corporativo credito deposito desayuno desconocido directa directo doble efectivo empresa empresas
  estandar familiar finalizada grupo grupos habitacion incluido jardin mar negocios ninguno ocio
  oferta otro otros pago paquete particular pendiente playa presentado reembolsable reserva sencilla
  sin tarifa tarjeta telefono temporada todo transferencia vista
  acompte affaires annule annulee aucun autre autres avec carte chambre classique complete confirme
  confirmee confort dejeuner demi directe entreprise especes familiale forfait groupe groupes
  inconnu individuel loisirs mer oui parti petit remboursable sans sejour seminaire societe
  superieure virement vue
  almoco alojamento balcao cafe cartao casal dinheiro direta direto duplo lazer manha meia nao
  nenhum outro outros pensao pequeno quarto reembolsavel sem sim solteiro telefone triplo tudo
  affari altro annullata azienda bonifico camera caparra carta colazione confermata contanti diretta
  diretto doppia gruppi gruppo mare matrimoniale mezza nessuno pensione pernottamento prima privato
  rimborsabile senza singola tariffa tripla
  bedrijf bevestigd eenpersoonskamer geannuleerd geen groep kamer logies met ontbijt overig
  standaard telefoon tweepersoonskamer volpension zakelijk zonder
  abreu accor agoda airbnb alipay alltours amadeus american amex apple bing chrome cloudbeds ctrip
  dertour despegar diners discover easyjet ebookers edreams egencia expedia facebook firefox galileo
  google hilton hostelworld hotelbeds hotelopia hotwire hyatt instagram ios ipad iphone kayak kuoni
  lastminute linux logitravel lufthansa maestro makemytrip marriott mastercard mews neckermann opodo
  orbitz paypal priceline rakuten ryanair sabre safari siteminder skyscanner stripe sunweb synxis
  travelocity traveloka travelport tripadvisor trivago unionpay visa vrbo webbeds wechat windows
  worldspan wotif
  algarve amsterdam angeles athens atlantic bali bangkok barcelona bavaria beijing berlin boston
  brussels budapest california chicago cologne copenhagen dubai dublin edinburgh england faro
  florida frankfurt geneva hamburg helsinki holland istanbul las lisboa lisbon london los lyon
  madeira madrid mallorca manchester marseille miami milan milano moscow munchen munich naples nice
  oslo pacific paris porto prague roma rome scotland seoul sevilla seville shanghai stockholm texas
  tokyo toronto valencia vegas venice vienna wales warsaw wien york zurich
